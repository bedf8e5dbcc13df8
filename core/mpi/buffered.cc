// Buffered sends. The attached buffer sets how much may be in flight; the copies themselves are
// on the heap, so room is never lost to fragmentation.
#include "core/mpi/buffered.h"

#include <list>
#include <map>

#include "core/mpi/requests.h"
#include "core/mpi/sessions.h"

namespace ingot::mpi {
namespace {

class Allowance : public std::enable_shared_from_this<Allowance> {
 public:
  Allowance(void* address, int64_t size)
      : address_(address), size_(address == MPI_BUFFER_AUTOMATIC ? 0 : size) {}

  void* address() const { return address_; }
  int64_t size() const { return size_; }
  uint64_t started() const { return started_; }

  void Send(Outbound out) {
    const int64_t cost = out.buffer.bytes() + MPI_BSEND_OVERHEAD;
    const auto fits = [&] { return address_ == MPI_BUFFER_AUTOMATIC || used_ + cost <= size_; };
    // Polling is what frees the copies of sends that are done.
    if (!fits() || (!pending_.empty() && started_ % 16 == 0)) out.comm.engine.Poll();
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
    TheEngine().WaitUntil([this, count = started_] { return Flushed(count); });
  }

 private:
  // It frees itself when its send is done.
  struct Pending final : Task {
    Pending(std::shared_ptr<Allowance> source, Scratch copy, uint64_t number)
        : source(std::move(source)), copy(std::move(copy)), number(number) {
      unfinished = 1;
    }
    void Resume() override {
      const std::shared_ptr<Allowance> kept = source;
      kept->used_ -= copy.buffer().bytes() + MPI_BSEND_OVERHEAD;
      kept->pending_.erase(place);
    }

    std::shared_ptr<Allowance> source;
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

// By communicator or session; the process's own is under null.
std::map<const Object*, std::shared_ptr<Allowance>>& Attached() {
  static auto* attached = new std::map<const Object*, std::shared_ptr<Allowance>>;
  return *attached;
}

std::shared_ptr<Allowance> AttachedTo(const Object* owner) {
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
  Attached()[owner] = std::make_shared<Allowance>(buffer, size);
}

void Flush(const Object* owner) {
  if (const auto allowance = AttachedTo(owner)) allowance->Flush();
}

void Detach(const Object* owner, void* buffer_addr, CountOut size) {
  const auto allowance = AttachedTo(owner);
  Need(static_cast<void**>(buffer_addr), "buffer_addr") =
      allowance ? allowance->address() : nullptr;
  size.Set(allowance ? allowance->size() : 0, "size");
  Flush(owner);
  Attached().erase(owner);
}

class Flushing final : public Operation {
 public:
  explicit Flushing(const Object* owner)
      : allowance_(AttachedTo(owner)), count_(allowance_ ? allowance_->started() : 0) {}
  bool done() override { return !allowance_ || allowance_->Flushed(count_); }

 private:
  std::shared_ptr<Allowance> allowance_;
  uint64_t count_;
};

}  // namespace

void SendBuffered(const Outbound& out) {
  if (out.peer < 0) return;
  auto allowance = AttachedTo(&out.comm);
  if (!allowance) allowance = AttachedTo(out.comm.group->session);
  if (!allowance) allowance = AttachedTo(nullptr);
  Require(allowance != nullptr, MPI_ERR_BUFFER,
          "no buffer is attached; call MPI_Buffer_attach first");
  allowance->Send(out);
}

void DetachBufferOf(const Object& owner) {
  Flush(&owner);
  Attached().erase(&owner);
}

void DiscardBufferedSends() { Attached().clear(); }

void Bsend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  SendBuffered({buf, count, datatype, dest, tag, comm});
}
INGOT_EXPORT_SIZED(Bsend, 6);

void Ibsend(const void* buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request* request) {
  Need(request, "request");
  Bsend(buf, count, datatype, dest, tag, comm);
  *request = UserRequest::sent.handle();
}
INGOT_EXPORT_SIZED(Ibsend, 7);

void Buffer_attach(void* buffer, Count size) { Attach(nullptr, buffer, size); }
INGOT_EXPORT_SIZED(Buffer_attach, 2);

void Comm_attach_buffer(MPI_Comm comm, void* buffer, Count size) {
  Attach(&CommOf(comm), buffer, size);
}
INGOT_EXPORT_SIZED(Comm_attach_buffer, 3);

void Buffer_detach(void* buffer_addr, CountOut size) { Detach(nullptr, buffer_addr, size); }
INGOT_EXPORT_SIZED(Buffer_detach, 2);

void Comm_detach_buffer(MPI_Comm comm, void* buffer_addr, CountOut size) {
  Detach(&CommOf(comm), buffer_addr, size);
}
INGOT_EXPORT_SIZED(Comm_detach_buffer, 3);

void Buffer_flush() { Flush(nullptr); }
INGOT_EXPORT(Buffer_flush, 0);

void Comm_flush_buffer(MPI_Comm comm) { Flush(&CommOf(comm)); }
INGOT_EXPORT(Comm_flush_buffer, 1);

void Buffer_iflush(MPI_Request* request) {
  Need(request, "request") = UserRequest::Issue(nullptr, std::make_unique<Flushing>(nullptr));
}
INGOT_EXPORT(Buffer_iflush, 1);

void Comm_iflush_buffer(MPI_Comm comm, MPI_Request* request) {
  Need(request, "request") =
      UserRequest::Issue(&CommOf(comm), std::make_unique<Flushing>(&CommOf(comm)));
}
INGOT_EXPORT(Comm_iflush_buffer, 2);

void Session_attach_buffer(MPI_Session session, void* buffer, Count size) {
  Attach(&SessionOf(session), buffer, size);
}
INGOT_EXPORT_SIZED(Session_attach_buffer, 3);

void Session_detach_buffer(MPI_Session session, void* buffer_addr, CountOut size) {
  Detach(&SessionOf(session), buffer_addr, size);
}
INGOT_EXPORT_SIZED(Session_detach_buffer, 3);

void Session_flush_buffer(MPI_Session session) { Flush(&SessionOf(session)); }
INGOT_EXPORT(Session_flush_buffer, 1);

void Session_iflush_buffer(MPI_Session session, MPI_Request* request) {
  Need(request, "request") =
      UserRequest::Issue(nullptr, std::make_unique<Flushing>(&SessionOf(session)));
}
INGOT_EXPORT(Session_iflush_buffer, 2);

}  // namespace ingot::mpi
