#include "thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace spoke::core {
namespace {

// Longer than a caller takes between two tokens.
constexpr auto kSpinTime = std::chrono::milliseconds(1);

int forks_so_far() {
  static std::atomic<int> forks;
#if !defined(_WIN32)
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
#endif
  return forks;
}

// Returns whether `is_ready` came true in a few microseconds. If not, another thread may need this
// core.
template <typename Ready>
bool spin(Ready is_ready, std::span<const uint8_t>& wanted) {
  constexpr size_t kLine = 64, kLinesAtOnce = 8;
  for (; wanted.size() >= kLine * kLinesAtOnce && !is_ready();
       wanted = wanted.subspan(kLine * kLinesAtOnce)) {
    for (size_t line = 0; line < kLinesAtOnce; ++line) {
      __builtin_prefetch(&wanted[line * kLine], 0, 2);
    }
  }
  for (int round = 0; round < 512; ++round) {
    if (is_ready()) {
      return true;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

// A job waits for its tasks, never for a thread, so one that is asleep or off its core costs
// nothing.
struct ThreadPool::Crew {
  const int forks = forks_so_far();
  std::vector<std::thread> threads;
  std::mutex mutex;
  std::condition_variable wake;
  std::atomic<size_t> sleepers = 0;
  std::atomic<bool> ends = false;

  // A thread reads the job only after it has claimed one of its tasks.
  alignas(64) std::atomic<size_t> unclaimed = 0;
  size_t count = 0;
  const void* task = nullptr;
  Call call = nullptr;
  alignas(64) std::atomic<size_t> unfinished = 0;

  ~Crew() {
    ends = true;
    wake_all();
    for (std::thread& thread : threads) {
      thread.join();
    }
  }

  void wake_all() {
    const std::lock_guard lock(mutex);
    wake.notify_all();
  }

  void take_tasks(size_t thread) {
    for (size_t left = unclaimed; left > 0;) {
      if (unclaimed.compare_exchange_weak(left, left - 1)) {
        call(task, count - left, thread);
        --unfinished;
        left = unclaimed;
      }
    }
  }

  void serve(size_t thread, Wanted* wanted) {
    const auto is_needed = [this] { return unclaimed > 0 || ends; };
    while (!ends) {
      take_tasks(thread);
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (!spin(is_needed, wanted->memory)) {
        if (std::chrono::steady_clock::now() > deadline) {
          std::unique_lock lock(mutex);
          ++sleepers;
          if (!is_needed()) {
            wake.wait(lock);
          }
          --sleepers;
          break;
        }
      }
    }
  }
};

ThreadPool::ThreadPool(size_t threads) : size_(threads), wanted_(threads) {}

ThreadPool::~ThreadPool() { leave_parents_crew(); }

// The child of a fork has none of the threads, so it can neither use nor join them.
void ThreadPool::leave_parents_crew() {
  if (crew_ && crew_->forks != forks_so_far()) {
    static_cast<void>(crew_.release());
  }
}

void ThreadPool::share(size_t count, const void* task, Call call) {
  if (size_ == 1 || count <= 1) {
    for (size_t index = 0; index < count; ++index) {
      call(task, index, 0);
    }
    return;
  }
  leave_parents_crew();
  if (!crew_) {
    crew_ = std::make_unique<Crew>();
  }
  Crew& crew = *crew_;
  while (crew.threads.size() + 1 < size_) {
    const size_t thread = crew.threads.size() + 1;
    crew.threads.emplace_back(&Crew::serve, &crew, thread, &wanted_[thread]);
  }
  crew.count = count;
  crew.task = task;
  crew.call = call;
  crew.unfinished = count - 1;
  crew.unclaimed = count - 1;
  if (crew.sleepers > 0) {
    crew.wake_all();
  }
  call(task, 0, 0);
  crew.take_tasks(0);
  while (!spin([&] { return crew.unfinished == 0; }, wanted_[0].memory)) {
  }
}

}  // namespace spoke::core
