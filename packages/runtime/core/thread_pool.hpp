// Shares short jobs among threads that spin between jobs, and sleep when none has come for a while.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace spoke::core {

class ThreadPool {
 public:
  // The caller counts as one of the threads.
  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  size_t size() const { return size_; }

  // Calls task(index, thread) for each index, and returns when all are done. It must not throw.
  template <typename Task>
  void run(size_t count, const Task& task) {
    share(count, &task, [](const void* erased, size_t index, size_t thread) {
      (*static_cast<const Task*>(erased))(index, thread);
    });
  }

  // Calls work(item) for each item, in runs of 16: fewer are not worth another thread's time.
  template <typename Work>
  void for_each(size_t count, const Work& work) {
    constexpr size_t kRun = 16;
    run((count + kRun - 1) / kRun, [&](size_t index, size_t) {
      for (size_t item = index * kRun; item < count && item < (index + 1) * kRun; ++item) {
        work(item);
      }
    });
  }

  // For a task: has its thread fetch this memory into its cache whenever it waits.
  void fetch_while_idle(size_t thread, std::span<const uint8_t> memory) {
    wanted_[thread].memory = memory;
  }

 private:
  struct alignas(64) Wanted {
    std::span<const uint8_t> memory;
  };

  struct Crew;
  using Call = void (*)(const void* task, size_t index, size_t thread);

  void share(size_t count, const void* task, Call call);
  void leave_parents_crew();

  size_t size_;
  std::vector<Wanted> wanted_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace spoke::core
