#include "training/workers.hpp"

#include <algorithm>
#include <future>
#include <system_error>
#include <vector>

namespace spoke::core {
namespace {

constexpr std::chrono::milliseconds kReportInterval(50);

struct AnotherThreadFailed {};

}  // namespace

void Workers::begin(const char* stage, size_t total) {
  stage_ = stage;
  total_ = total;
  done_ = 0;
  report_(stage, 0, total);
}

void Workers::advance(size_t steps) {
  if (steps > 0) {
    done_ += steps;
  }
  if (has_failed_) {
    throw AnotherThreadFailed();
  }
  if (std::this_thread::get_id() == owner_ && Clock::now() - reported_ >= kReportInterval) {
    report_(stage_, std::min(done_.load(), total_), total_);
    reported_ = Clock::now();
  }
}

void Workers::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (...) {
    if (!has_failed_.exchange(true)) {
      failure_ = std::current_exception();
    }
  }
}

void Workers::share(size_t count, const Work& work) {
  std::atomic<size_t> next = 0;
  const auto take_tasks = [&](size_t thread) {
    attempt([&] {
      for (size_t task = next++; task < count; task = next++) {
        check();
        work(task, thread);
      }
    });
  };
  std::vector<std::future<void>> others;
  others.reserve(std::min(threads, count));
  try {
    for (size_t thread = 1; thread < std::min(threads, count); ++thread) {
      others.push_back(std::async(std::launch::async, take_tasks, thread));
    }
  } catch (const std::system_error&) {
    // The system allows no more. Those that did start take all the tasks.
  }
  take_tasks(0);
  for (const std::future<void>& other : others) {
    while (other.wait_for(kReportInterval) != std::future_status::ready) {
      attempt([this] { check(); });
    }
  }
  if (has_failed_) {
    std::rethrow_exception(failure_);
  }
}

void Workers::share_range(size_t size, size_t step,
                          const std::function<void(size_t, size_t, size_t)>& work) {
  share((size + step - 1) / step, [&](size_t task, size_t thread) {
    work(task * step, std::min(size, (task + 1) * step), thread);
  });
}

}  // namespace spoke::core
