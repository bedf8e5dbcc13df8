#include "core/collective/schedule.h"

#include <memory>

#include "core/base/error.h"

namespace ingot {
namespace {

constexpr size_t kMostSpareSchedules = 32;

std::vector<std::unique_ptr<Schedule>>& SpareSchedules() {
  static auto* spare = new std::vector<std::unique_ptr<Schedule>>;
  return *spare;
}

}  // namespace

Schedule::Borrowed Schedule::Borrow(const CollectiveCall& call) {
  auto& spare = SpareSchedules();
  if (spare.empty()) spare.emplace_back(new Schedule);
  Borrowed schedule(spare.back().release());
  spare.pop_back();
  schedule->Begin(call);
  return schedule;
}

void Schedule::Recycle::operator()(Schedule* schedule) const {
  std::unique_ptr<Schedule> owned(schedule);
  schedule->steps_.clear();
  schedule->temporaries_.clear();
  schedule->kept_.clear();
  schedule->since_fence_ = schedule->small_used_ = schedule->next_ = 0;
  schedule->blocking_ = schedule->numbered_ = false;
  schedule->failure_ = Failure::kNone;
  if (schedule->done_ && SpareSchedules().size() < kMostSpareSchedules)
    SpareSchedules().push_back(std::move(owned));
}

void Schedule::Post(const Step& step) {
  steps_.push_back(step);
  if (++since_fence_ > requests_.size()) requests_.emplace_back();
}

void Schedule::Send(int peer, const Buffer& buffer, Traffic traffic) {
  if (buffer.bytes() != 0) Post({Step::kSend, traffic, peer, buffer});
}

void Schedule::Receive(int peer, const Buffer& buffer, Traffic traffic) {
  if (buffer.bytes() != 0) Post({Step::kReceive, traffic, peer, buffer});
}

void Schedule::Signal(int peer, Traffic traffic) {
  Post({Step::kSend, traffic, peer, Buffer::OfBytes(nullptr, 0)});
}

void Schedule::Await(int peer, Traffic traffic) {
  Post({Step::kReceive, traffic, peer, Buffer::OfBytes(nullptr, 0)});
}

void Schedule::Fence() {
  if (std::exchange(since_fence_, 0) != 0) steps_.push_back({Step::kFence});
}

void Schedule::Copy(const Buffer& from, const Buffer& to) {
  if (from.address != to.address || from.type != to.type) {
    steps_.push_back({.action = Step::kCopy, .target = to, .left = from});
  }
}

void Schedule::Reduce(const Buffer& left, const Buffer& right, const Buffer& out) {
  // A user's function can only overwrite its right operand.
  const bool detour = reduction_.user != nullptr && out.address == left.address;
  steps_.push_back(
      {.action = Step::kReduce, .target = detour ? right : out, .left = left, .right = right});
  if (detour) Copy(right, out);
}

Buffer Schedule::Temporary(int64_t count, const Datatype& type, const Buffer& like) {
  const auto room = static_cast<int64_t>(sizeof small_ - small_used_);
  if (type.predefined != nullptr && count <= room && count * type.extent <= room) {
    constexpr size_t kAlignment = alignof(std::max_align_t);
    std::byte* address = small_ + small_used_;
    small_used_ += (count * type.extent + kAlignment - 1) / kAlignment * kAlignment;
    return {address, count, &type};
  }
  return temporaries_.emplace_back(count, type, like).buffer();
}

void Schedule::KeepArguments() {
  if (reduction_.user != nullptr) Keep(*reduction_.user);
  for (const Step& step : steps_) {
    for (const Datatype* type : {step.target.type, step.left.type}) {
      if (type != nullptr && type->predefined == nullptr) Keep(*type);
    }
  }
}

void Schedule::Number(bool persistent) {
  tag_ = NextTag(*comm_, persistent);
  comm_->worker.NoteCollective(comm_->context, tag_, signature_);
}

void Schedule::Start() {
  next_ = 0;
  done_ = false;
  failure_ = Failure::kNone;
  Resume();
}

void Schedule::RunSoFar() {
  if (!std::exchange(numbered_, true)) Number();
  since_fence_ = 0;
  if (next_ == steps_.size()) return;
  spins_ = true;
  Resume();
  spins_ = false;
  comm_->worker.WaitUntil([this] { return done_; });
}

void Schedule::CheckSize(uint64_t sent, int64_t expected) {
  if (!failed() && (std::cmp_greater(sent, expected) || (exact_ && std::cmp_less(sent, expected))))
    failure_ = SizesDisagree();
}

void Schedule::Resume() {
  while (true) {
    for (; in_use_ > 0; --in_use_) {
      const Request& request = requests_[in_use_ - 1];
      Fail(request.failure);
      CheckSize(request.total, request.buffer.bytes());
    }
    if (next_ != steps_.size() && Loss() != Failure::kNone) [[unlikely]] {
      failure_ = Loss();
      next_ = steps_.size();
    }
    done_ = next_ == steps_.size();
    if (done_) return;
    unfinished = 1;  // Keeps the worker from resuming this while it is still posting.
    while (next_ < steps_.size()) {
      const Step& step = steps_[next_];
      // The program's function must run on a thread of its own, while it is inside MPI.
      if (step.action == Step::kReduce && reduction_.user != nullptr &&
          comm_->worker.in_background())
        return comm_->worker.DeferToProgram(*this);
      ++next_;
      if (step.action == Step::kFence) break;
      Perform(step);
    }
    if (--unfinished != 0) return;
  }
}

void Schedule::Compute(const Step& step) {
  if (step.action == Step::kCopy) {
    ingot::Copy(step.left, step.target);
    if (step.left.bytes() > step.target.bytes()) ThrowIf(SizesDisagree());
    return;
  }
  // A user's function runs without the library lock. No other thread can resume this schedule
  // meanwhile, as Resume holds one count of `unfinished`.
  reduction_.Apply(step.left, step.right, step.target);
}

void Schedule::Perform(const Step& step) {
  if (step.action == Step::kCopy || step.action == Step::kReduce)
    return Attempt(failure_, [&] { Compute(step); });
  Worker& worker = comm_->worker;
  const bool sending = step.action == Step::kSend;
  Envelope envelope =
      signature_.Sign(comm_->context | step.traffic, sending ? comm_->rank : step.peer, tag_);
  const int peer = comm_->PeerFor(step.peer, step.traffic);
  if (sending && failure_ == Failure::kNone && worker.TrySend(peer, envelope, step.target)) return;
  if (!sending && spins_ && in_use_ == 0) {
    if (const int64_t bytes = worker.TryReceive(peer, envelope, step.target); bytes >= 0)
      return CheckSize(bytes, step.target.bytes());
  }
  Request& request = requests_[in_use_++];
  request.buffer = step.target;
  request.envelope = envelope;
  request.owner = this;
  request.from = peer;
  ++unfinished;
  sending ? worker.Send(peer, &request, failure_) : worker.Receive(&request);
}

}  // namespace ingot
