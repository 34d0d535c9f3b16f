// A growing array that leaves new items unwritten, and sits on huge pages once it is large.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spoke::core {

constexpr size_t kHugePageSize = size_t{2} << 20;

struct Deallocate {
  size_t alignment = 0;
  void operator()(void* memory) const;
};

using Allocation = std::unique_ptr<void, Deallocate>;

Allocation allocate(size_t bytes, size_t alignment);

template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(size_t size, T value) { push_copies(size, value); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t capacity() const { return capacity_; }
  T& back() const { return data()[size_ - 1]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return data()[index]; }

  // Returns the end, after which `count` items may be written; `set_end` then keeps them.
  T* room_for(size_t count) {
    if (capacity_ - size_ < count) [[unlikely]] {
      reallocate(std::max(size_ + count, 2 * capacity_));
    }
    return end();
  }

  void set_end(const T* new_end) { size_ = new_end - data(); }
  void clear() { size_ = 0; }

  void push(T item) {
    *room_for(1) = item;
    ++size_;
  }

  void push_copies(size_t count, T item) { set_end(std::fill_n(room_for(count), count, item)); }

  void append(std::span<const T> items) {
    set_end(std::copy(items.begin(), items.end(), room_for(items.size())));
  }

  // The spare end of a large buffer is never touched, so it costs no memory.
  void trim() {
    if (size_ * sizeof(T) < kHugePageSize / 2 && capacity_ - size_ > size_ / 2 + 64) {
      reallocate(size_);
    }
  }

  Allocation release() && { return std::move(memory_); }

 private:
  [[gnu::noinline]] void reallocate(size_t capacity) {
    Allocation memory = allocate(capacity * sizeof(T), alignof(T));
    std::copy(begin(), end(), static_cast<T*>(memory.get()));
    memory_ = std::move(memory);
    capacity_ = capacity;
  }

  Allocation memory_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

inline std::string_view view(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

// For a few bytes, a call of memcpy costs more than a loop, which the barrier keeps as one.
inline void append_few(Buffer<char>& out, std::string_view bytes) {
  char* end = out.room_for(bytes.size());
  for (const char byte : bytes) {
    *end++ = byte;
    __asm__("" : "+r"(end));
  }
  out.set_end(end);
}

}  // namespace spoke::core
