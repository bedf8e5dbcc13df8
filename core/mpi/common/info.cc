#include "core/mpi/common/info.h"

#include <cstdlib>

#include "core/mpi/common/arguments.h"
#include "platform/host.h"

namespace ingot::mpi {

Hints EnvironmentHints() {
  const char* ranks = std::getenv("PMI_SIZE");
  constexpr const char* kHandlers[] = {"mpi_errors_are_fatal", "mpi_errors_abort",
                                       "mpi_errors_return"};
  const InitialErrhandler handler =
      Settings::FromEnvironment().value_or(Settings()).initial_errhandler;
  return {{"command", platform::ExecutablePath()},
          {"host", platform::HostName()},
          {"maxprocs", ranks != nullptr ? ranks : "1"},
          {"mpi_initial_errhandler", kHandlers[static_cast<int>(handler)]}};
}

Info& OwnInfo(MPI_Info handle) {
  Info* info = FindObject<Info>(handle);
  Require(info != nullptr, MPI_ERR_INFO, "info is not an info object that the program made");
  return *info;
}

const Info& ReadableInfo(MPI_Info handle) {
  Require(handle != MPI_INFO_NULL, MPI_ERR_INFO, "info is MPI_INFO_NULL");
  if (handle != MPI_INFO_ENV) return OwnInfo(handle);
  static const auto* environment = new Info(EnvironmentHints());
  return *environment;
}

const Hints& HintsOf(MPI_Info info) {
  static const auto* none = new Hints;
  return info == MPI_INFO_NULL ? *none : ReadableInfo(info).hints;
}

MPI_Info NewInfo(Hints hints) { return NewHandle<MPI_Info>(Make<Info>(std::move(hints))); }

MPI_Info NewUsedInfo(Hints hints) {
  hints.emplace_back("mpi_memory_alloc_kinds",
                     Accelerator::HasDriver() ? "mpi,system,cuda" : "mpi,system");
  return NewInfo(std::move(hints));
}

}  // namespace ingot::mpi
