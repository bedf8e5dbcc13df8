// Work of several steps that goes on in the background, written as a coroutine that waits for
// requests. Worker::Spawn starts it, outside any transport's call, and it frees itself at its end.
#pragma once

#include <coroutine>
#include <exception>

#include "core/pt2pt/request.h"

namespace ingot {

struct Activity {
  // NOLINTBEGIN(readability-identifier-naming)
  struct promise_type final : Task {
    Activity get_return_object() { return {this}; }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }

    void Resume() override { std::coroutine_handle<promise_type>::from_promise(*this).resume(); }
  };
  // NOLINTEND(readability-identifier-naming)
  using Handle = std::coroutine_handle<promise_type>;

  Task* task;
};

// `co_await Completion{request}`, for a request that has no other owner.
struct Completion {
  bool await_ready() const { return request.done(); }
  void await_suspend(Activity::Handle activity) const {
    request.owner = &activity.promise();
    request.owner->unfinished = 1;
  }
  void await_resume() const { request.owner = nullptr; }

  Request& request;
};

}  // namespace ingot
