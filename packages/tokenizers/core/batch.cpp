#include "batch.hpp"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <system_error>

namespace spoke::core {

struct Chunk {
  std::string_view bytes;
  // Where the text's start is written, if this chunk is its first.
  int64_t* start;
  bool ends_text;
};

namespace {

constexpr size_t kChunkBytes = 16 << 10;
constexpr size_t kTaskBytes = 32 << 10;
// Less than this is encoded before a new thread has its cache ready.
constexpr size_t kFewestBytesPerThread = 128 << 10;

// An id per byte is the usual worst case. Reserving it avoids copies, and touches no memory; but
// Windows would charge a huge text for it.
Buffer<uint32_t> reserve_ids(size_t bytes) {
  constexpr size_t kFullyReserved = 32 << 20;
  Buffer<uint32_t> ids;
  // malloc is quickest up to 1 KB.
  constexpr size_t kFewest = 256;
  ids.room_for(bytes < kFewest / 2 ? kFewest
                                   : std::min(bytes, kFullyReserved + bytes / 2) + kFewest);
  return ids;
}

// An empty part has one chunk too.
template <typename Visit>
void for_each_chunk(const Tokenizer& tokenizer, Chunk part, Visit visit) {
  do {
    const size_t end = tokenizer.cuts.next(part.bytes, kChunkBytes);
    visit(Chunk{part.bytes.substr(0, end), std::exchange(part.start, nullptr),
                part.ends_text && end == part.bytes.size()});
    part.bytes.remove_prefix(end);
  } while (!part.bytes.empty());
}

// A text's start counts from the first of `ids`.
void encode_chunk(const Tokenizer& tokenizer, const BatchOptions& options, Chunk chunk,
                  Workspace& workspace, Buffer<uint32_t>& ids) {
  if (chunk.start != nullptr) {
    *chunk.start = ids.size();
    if (options.add_special_tokens) {
      ids.append(tokenizer.special_before);
    }
  }
  tokenizer.encode(chunk.bytes, chunk.start == nullptr || options.continues, workspace, ids);
  if (chunk.ends_text && options.add_special_tokens) {
    ids.append(tokenizer.special_after);
  }
}

}  // namespace

// Each task has ids of its own. Whichever thread finds the next ones ready appends them, so the
// copying overlaps with the work. A thread that works alone writes straight to the result.
class Batch::Team {
 public:
  Team(const Tokenizer& tokenizer, size_t size, const BatchOptions& options, int64_t* starts)
      : tokenizer_(tokenizer), options_(options), next_start_(starts), ids_(reserve_ids(size)) {}

  // The futures wait in their destructors, so no thread outlives an exception.
  ~Team() { enter(Phase::kAbandoned); }

  void add(std::string_view part, bool ends_text) {
    int64_t* start = std::exchange(is_between_texts_, ends_text) ? next_start_++ : nullptr;
    for_each_chunk(tokenizer_, {part, start, ends_text}, [this](Chunk chunk) {
      open_chunks_.push_back(chunk);
      if (bytes_ += chunk.bytes.size(); bytes_ - published_bytes_ >= kTaskBytes) {
        publish();
        hire();
      }
    });
  }

  Buffer<uint32_t> finish() {
    publish();
    enter(Phase::kComplete);
    work(others_.empty());
    for (std::future<void>& other : others_) {
      other.get();
    }
    append_ready();
    *next_start_ = ids_.size();
    return std::move(ids_);
  }

 private:
  enum class Phase { kAdding, kComplete, kAbandoned };

  struct Task {
    std::vector<Chunk> chunks;
    Buffer<uint32_t> ids;
    bool is_ready = false;
  };

  void enter(Phase phase) {
    const std::lock_guard lock(listing_);
    phase_ = phase;
    changed_.notify_all();
  }

  void publish() {
    published_bytes_ = bytes_;
    const std::lock_guard lock(listing_);
    tasks_.emplace_back().chunks = std::exchange(open_chunks_, {});
    changed_.notify_one();
  }

  void hire() {
    if (others_.size() + 1 < std::min(most_threads_, bytes_ / kFewestBytesPerThread)) {
      others_.reserve(others_.size() + 1);
      try {
        others_.push_back(std::async(std::launch::async, [this] { work(false); }));
      } catch (const std::system_error&) {
        most_threads_ = 0;  // The system allows no more. Those that did start take all the tasks.
      }
    }
  }

  Task* claim() {
    std::unique_lock lock(listing_);
    changed_.wait(lock, [this] { return claimed_ < tasks_.size() || phase_ != Phase::kAdding; });
    return claimed_ < tasks_.size() && phase_ != Phase::kAbandoned ? &tasks_[claimed_++] : nullptr;
  }

  void work(bool is_alone) {
    const Engine::Lease workspace(tokenizer_.engine);
    while (Task* task = claim()) {
      Buffer<uint32_t> ids = is_alone ? Buffer<uint32_t>() : reserve_ids(kTaskBytes / 2);
      for (const Chunk chunk : task->chunks) {
        encode_chunk(tokenizer_, options_, chunk, *workspace, is_alone ? ids_ : ids);
      }
      if (!is_alone) {
        hand_in(*task, std::move(ids));
      }
    }
  }

  void hand_in(Task& task, Buffer<uint32_t> ids) {
    {
      const std::lock_guard lock(listing_);
      task.ids = std::move(ids);
      task.is_ready = true;
    }
    if (const std::unique_lock lock(appending_, std::try_to_lock); lock) {
      append_ready();
    }
  }

  Task* next_ready() {
    const std::lock_guard lock(listing_);
    return appended_ < tasks_.size() && tasks_[appended_].is_ready ? &tasks_[appended_++] : nullptr;
  }

  void append_ready() {
    while (Task* task = next_ready()) {
      for (const Chunk chunk : task->chunks) {
        if (chunk.start != nullptr) {
          *chunk.start += ids_.size();
        }
      }
      ids_.append(std::exchange(task->ids, {}));
    }
  }

  const Tokenizer& tokenizer_;
  const BatchOptions options_;

  // These are the caller's alone.
  size_t most_threads_ = options_.threads;
  int64_t* next_start_;
  bool is_between_texts_ = true;
  std::vector<Chunk> open_chunks_;
  size_t bytes_ = 0;
  size_t published_bytes_ = 0;

  std::mutex listing_;
  std::condition_variable changed_;
  Phase phase_ = Phase::kAdding;
  std::deque<Task> tasks_;
  size_t claimed_ = 0;
  size_t appended_ = 0;

  std::mutex appending_;
  Buffer<uint32_t> ids_;

  std::vector<std::future<void>> others_;
};

Batch::Batch(const Tokenizer& tokenizer, size_t size, const BatchOptions& options, int64_t* starts)
    : team_(std::make_unique<Team>(tokenizer, size, options, starts)) {}

Batch::~Batch() = default;

void Batch::add(std::string_view part, bool ends_text) { team_->add(part, ends_text); }

Buffer<uint32_t> Batch::finish() { return team_->finish(); }

Buffer<uint32_t> encode_batch(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
                              const BatchOptions& options, int64_t* starts) {
  size_t bytes = 0;
  for (const std::string_view text : texts) {
    bytes += text.size();
  }
  if (options.threads > 1 && bytes > kFewestBytesPerThread) {
    Batch batch(tokenizer, bytes, options, starts);
    for (const std::string_view text : texts) {
      batch.add(text, true);
    }
    return batch.finish();
  }
  Buffer<uint32_t> ids = reserve_ids(bytes);
  const Engine::Lease workspace(tokenizer.engine);
  for (const std::string_view text : texts) {
    for_each_chunk(tokenizer, {text, starts++, true},
                   [&](Chunk chunk) { encode_chunk(tokenizer, options, chunk, *workspace, ids); });
  }
  *starts = ids.size();
  return ids;
}

}  // namespace spoke::core
