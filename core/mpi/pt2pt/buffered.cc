// Buffered sends. The attached buffer sets how much may be in flight; the copies themselves are
// on the heap, so room is never lost to fragmentation.
#include "core/mpi/pt2pt/buffered.h"

#include <list>
#include <map>

#include "core/mpi/common/requests.h"
#include "core/mpi/common/sessions.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {
namespace {

// What a message is charged. A program that was built for another MPI has allowed only its own
// MPI_BSEND_OVERHEAD, and MPICH's is the least.
constexpr int64_t kOverhead = 96;

class BsendBuffer : public std::enable_shared_from_this<BsendBuffer> {
 public:
  BsendBuffer(void* address, int64_t size)
      : address_(address), size_(address == MPI_BUFFER_AUTOMATIC ? 0 : size) {}

  void* address() const { return address_; }
  int64_t size() const { return size_; }
  uint64_t started() const { return started_; }

  void Send(Outbound out) {
    const int64_t cost = out.buffer.bytes() + kOverhead;
    const auto fits = [&] { return address_ == MPI_BUFFER_AUTOMATIC || used_ + cost <= size_; };
    // Polling is what frees the copies of sends that are done.
    if (!fits() || (!pending_.empty() && started_ % 16 == 0)) out.comm.worker.Poll();
    Require(fits(), MPI_ERR_BUFFER, "the message needs ", cost,
            " bytes of the attached buffer, which has ", size_ - used_,
            " free; attach a larger one");
    if (!out.buffer.on_device() && out.TryNow()) return;
    Scratch copy(out.buffer.bytes(), Predefined(MPI_BYTE));
    Copy(std::exchange(out.buffer, copy.buffer()), copy.buffer());
    Pending& send = pending_.emplace_back(shared_from_this(), std::move(copy), started_++);
    send.place = std::prev(pending_.end());
    used_ += cost;
    out.Start(send.request, false);
  }

  // Whether the first `count` sends are done.
  bool Flushed(uint64_t count) const {
    return pending_.empty() || pending_.front().number >= count;
  }

  void Flush() {
    TheWorker().WaitUntil([this, count = started_] { return Flushed(count); });
  }

 private:
  // It frees itself when its send is done.
  struct Pending final : Task {
    Pending(std::shared_ptr<BsendBuffer> source, Scratch copy, uint64_t number)
        : source(std::move(source)), copy(std::move(copy)), number(number) {
      unfinished = 1;
    }
    void Resume() override {
      const std::shared_ptr<BsendBuffer> kept = source;
      kept->used_ -= copy.buffer().bytes() + kOverhead;
      kept->pending_.erase(place);
    }

    std::shared_ptr<BsendBuffer> source;
    Scratch copy;
    uint64_t number;
    std::list<Pending>::iterator place;
    Request request{.owner = this};
  };

  void* address_;
  int64_t size_;
  int64_t used_ = 0;
  uint64_t started_ = 0;
  std::list<Pending> pending_;
};

// The key is the communicator or session, or null for the process's buffer.
std::map<const Object*, std::shared_ptr<BsendBuffer>>& Attached() {
  static auto* attached = new std::map<const Object*, std::shared_ptr<BsendBuffer>>;
  return *attached;
}

std::shared_ptr<BsendBuffer> AttachedTo(const Object* owner) {
  const auto found = Attached().find(owner);
  return found != Attached().end() ? found->second : nullptr;
}

void Attach(const Object* owner, void* buffer, int64_t size) {
  Require(!Attached().contains(owner), MPI_ERR_BUFFER,
          "a buffer is attached already; detach it first");
  if (buffer != MPI_BUFFER_AUTOMATIC) {
    Require(size >= 0, MPI_ERR_ARG, "size is ", size, ", and must not be negative");
    Require(buffer != nullptr || size == 0, MPI_ERR_BUFFER, "buffer is NULL");
  }
  Attached()[owner] = std::make_shared<BsendBuffer>(buffer, size);
}

void Flush(const Object* owner) {
  if (const auto attached = AttachedTo(owner)) attached->Flush();
}

void Detach(const Object* owner, void* buffer_addr, CountOut size) {
  const auto attached = AttachedTo(owner);
  Need(static_cast<void**>(buffer_addr), "buffer_addr") = attached ? attached->address() : nullptr;
  size.Set(attached ? attached->size() : 0, "size");
  Flush(owner);
  Attached().erase(owner);
}

class FlushRequest final : public Operation {
 public:
  explicit FlushRequest(const Object* owner)
      : attached_(AttachedTo(owner)), count_(attached_ ? attached_->started() : 0) {}
  bool done() override { return !attached_ || attached_->Flushed(count_); }

 private:
  std::shared_ptr<BsendBuffer> attached_;
  uint64_t count_;
};

}  // namespace

void SendBuffered(const Outbound& out) {
  if (out.peer < 0) return;
  auto attached = AttachedTo(&out.comm);
  if (!attached) attached = AttachedTo(out.comm.group->session);
  if (!attached) attached = AttachedTo(nullptr);
  Require(attached != nullptr, MPI_ERR_BUFFER,
          "no buffer is attached; call MPI_Buffer_attach first");
  attached->Send(out);
}

void DetachBufferOf(const Object& owner) {
  Flush(&owner);
  Attached().erase(&owner);
}

void DiscardBufferedSends() { Attached().clear(); }

void Bsend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  SendBuffered({buf, count, datatype, dest, tag, comm});
}

void Ibsend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request* request) {
  Need(request, "request");
  Bsend(buf, count, datatype, dest, tag, comm);
  *request = UserRequest::sent.handle();
}

void Buffer_attach(void* buffer, Count size) { Attach(nullptr, buffer, size); }

void Comm_attach_buffer(MPI_Comm comm, void* buffer, Count size) {
  Attach(&CommOf(comm), buffer, size);
}

void Buffer_detach(void* buffer_addr, CountOut size) { Detach(nullptr, buffer_addr, size); }

void Comm_detach_buffer(MPI_Comm comm, void* buffer_addr, CountOut size) {
  Detach(&CommOf(comm), buffer_addr, size);
}

void Buffer_flush() { Flush(nullptr); }

void Comm_flush_buffer(MPI_Comm comm) { Flush(&CommOf(comm)); }

void Buffer_iflush(MPI_Request* request) {
  Result(request, "request")
      .Set(UserRequest::Create(nullptr, std::make_unique<FlushRequest>(nullptr)));
}

void Comm_iflush_buffer(MPI_Comm comm, MPI_Request* request) {
  Result(request, "request")
      .Set(UserRequest::Create(&CommOf(comm), std::make_unique<FlushRequest>(&CommOf(comm))));
}

void Session_attach_buffer(MPI_Session session, void* buffer, Count size) {
  Attach(&SessionOf(session), buffer, size);
}

void Session_detach_buffer(MPI_Session session, void* buffer_addr, CountOut size) {
  Detach(&SessionOf(session), buffer_addr, size);
}

void Session_flush_buffer(MPI_Session session) { Flush(&SessionOf(session)); }

void Session_iflush_buffer(MPI_Session session, MPI_Request* request) {
  Result(request, "request")
      .Set(UserRequest::Create(nullptr, std::make_unique<FlushRequest>(&SessionOf(session))));
}

}  // namespace ingot::mpi
