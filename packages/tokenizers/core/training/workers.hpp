// The threads of one training run, how far they are, and the way to stop them.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

namespace spoke::core {

class Workers {
 public:
  // Only the thread that made them calls it, some times a second. It throws to stop the work.
  using Report = std::function<void(const char* stage, size_t done, size_t total)>;
  using Work = std::function<void(size_t task, size_t thread)>;

  Workers(size_t most_threads, Report report) : threads(most_threads), report_(std::move(report)) {}

  void begin(const char* stage, size_t total);
  void end() { report_(stage_, total_, total_); }
  // Any thread may call it. It throws once the work has to stop.
  void advance(size_t steps);
  void check() { advance(0); }
  // For a loop of small steps, on the thread that made the workers.
  void check_now_and_then() {
    if (++small_steps_ % 4096 == 0) {
      check();
    }
  }

  // Runs the tasks below `count`, and throws what the first to fail threw. Threads last for the
  // call only, so a fork loses none.
  void share(size_t count, const Work& work);
  // The same for the numbers below `size`, `step` of them to a task.
  void share_range(size_t size, size_t step,
                   const std::function<void(size_t begin, size_t end, size_t thread)>& work);

  const size_t threads;

 private:
  using Clock = std::chrono::steady_clock;

  void attempt(const std::function<void()>& action);

  const Report report_;
  const std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point reported_ = Clock::now();
  const char* stage_ = "";
  size_t total_ = 0;
  size_t small_steps_ = 0;
  std::atomic<size_t> done_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace spoke::core
