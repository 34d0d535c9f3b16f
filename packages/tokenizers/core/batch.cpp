#include "batch.hpp"

#include <future>
#include <system_error>

namespace spoke::core {
namespace {

constexpr size_t kTaskBytes = 32 << 10;
// Less than this is encoded before a new thread has its cache ready.
constexpr size_t kFewestBytesPerThread = 128 << 10;
constexpr size_t kMostReservedIds = 32 << 20;

// An id per byte is the usual worst case. Reserving it avoids copies, and touches no memory.
Buffer<uint32_t> reserve_ids(size_t bytes) {
  Buffer<uint32_t> ids;
  ids.room_for(std::min(bytes, kMostReservedIds) + WordEncoder::kSpareIds + 1);
  return ids;
}

class ParallelBatch {
 public:
  ParallelBatch(EncoderPool& pool, const AddedTokens& added_tokens,
                std::span<const spoke_text> texts, int64_t* starts)
      : pool_(pool), added_tokens_(added_tokens), texts_(texts), starts_(starts) {
    size_t bytes = kTaskBytes;
    for (size_t index = 0; index < texts.size(); ++index) {
      if (bytes >= kTaskBytes) {
        tasks_.push_back({.first_text = index});
        bytes = 0;
      }
      tasks_.back().end_text = index + 1;
      bytes += texts[index].size;
    }
  }

  Buffer<uint32_t> run(size_t threads, size_t bytes) {
    outputs_.resize(std::min(threads, tasks_.size()));
    for (Buffer<uint32_t>& output : outputs_) {
      output = reserve_ids(bytes / outputs_.size());
    }
    // A future from std::async waits in its destructor, so no thread outlives an exception.
    std::vector<std::future<void>> others;
    try {
      for (size_t thread = 1; thread < outputs_.size(); ++thread) {
        others.push_back(std::async(std::launch::async, [this, thread] { work(thread); }));
      }
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that did start take all the tasks.
    }
    work(0);
    for (std::future<void>& other : others) {
      other.get();
    }
    return gather();
  }

 private:
  struct Task {
    size_t first_text = 0;
    size_t end_text = 0;
    size_t thread = 0;
    size_t first_id = 0;
    size_t id_count = 0;
  };

  // Until `gather`, a text's start counts from the first id of its task.
  void work(size_t thread) {
    std::unique_ptr<Encoder> encoder = pool_.take();
    // Neighbours in `outputs_` share a cache line.
    Buffer<uint32_t> ids = std::move(outputs_[thread]);
    for (size_t claimed = next_task_++; claimed < tasks_.size(); claimed = next_task_++) {
      Task& task = tasks_[claimed];
      task.thread = thread;
      task.first_id = ids.size();
      for (size_t index = task.first_text; index < task.end_text; ++index) {
        starts_[index] = ids.size() - task.first_id;
        encoder->encode(added_tokens_, {texts_[index].data, texts_[index].size}, ids);
      }
      task.id_count = ids.size() - task.first_id;
    }
    outputs_[thread] = std::move(ids);
    pool_.give_back(std::move(encoder));
  }

  Buffer<uint32_t> gather() const {
    size_t total = 0;
    for (const Task& task : tasks_) {
      total += task.id_count;
    }
    Buffer<uint32_t> ids;
    ids.room_for(total);
    for (const Task& task : tasks_) {
      for (size_t index = task.first_text; index < task.end_text; ++index) {
        starts_[index] += ids.size();
      }
      ids.append({outputs_[task.thread].data() + task.first_id, task.id_count});
    }
    return ids;
  }

  EncoderPool& pool_;
  const AddedTokens& added_tokens_;
  std::span<const spoke_text> texts_;
  int64_t* starts_;
  std::vector<Task> tasks_;
  std::atomic<size_t> next_task_ = 0;
  std::vector<Buffer<uint32_t>> outputs_;
};

}  // namespace

Buffer<uint32_t> encode_batch(EncoderPool& pool, const AddedTokens& added_tokens,
                              std::span<const spoke_text> texts, size_t threads, int64_t* starts) {
  size_t bytes = 0;
  for (const spoke_text& text : texts) {
    bytes += text.size;
  }
  threads = std::min({threads, texts.size(), bytes / kFewestBytesPerThread});

  Buffer<uint32_t> ids;
  if (threads > 1) {
    ids = ParallelBatch(pool, added_tokens, texts, starts).run(threads, bytes);
  } else {
    ids = reserve_ids(bytes);
    std::unique_ptr<Encoder> encoder = pool.take();
    for (size_t index = 0; index < texts.size(); ++index) {
      starts[index] = ids.size();
      encoder->encode(added_tokens, {texts[index].data, texts[index].size}, ids);
    }
    pool.give_back(std::move(encoder));
    ids.trim();
  }
  starts[texts.size()] = ids.size();
  return ids;
}

}  // namespace spoke::core
