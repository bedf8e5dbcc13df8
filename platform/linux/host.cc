#include "platform/host.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "platform/handles.h"

namespace ingot::platform {

std::string HostIdentity() {
  std::error_code ignored;
  return ReadFile("/proc/sys/kernel/random/boot_id").value_or(HostName()) +
         std::filesystem::read_symlink("/proc/self/ns/net", ignored).string();
}

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void DieWithPipe(int reading_end) {
  fcntl(reading_end, F_SETFD, 0);
  fcntl(reading_end, F_SETOWN, -getpgrp());
  fcntl(reading_end, F_SETSIG, SIGKILL);
  fcntl(reading_end, F_SETFL, O_ASYNC);
}

const int kHoldBack = MSG_MORE;

size_t CountThreads() {
  const std::string status = ReadFile("/proc/self/status").value_or("");
  const size_t at = status.find("\nThreads:");
  return at == std::string::npos ? 0 : std::strtoul(&status[status.find(':', at) + 1], nullptr, 10);
}

std::chrono::milliseconds Unanswered(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  const bool repeating = info.tcpi_retransmits >= 2 || info.tcpi_probes >= 2;
  return std::chrono::milliseconds(repeating ? info.tcpi_last_ack_recv : 0);
}

}  // namespace ingot::platform
