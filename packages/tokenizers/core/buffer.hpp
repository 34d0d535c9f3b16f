// A growing array that leaves new items unwritten, and sits on huge pages once it is large.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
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
  Buffer(size_t size, const T& value) {
    std::fill_n(room_for(size), size, value);
    size_ = size;
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return data()[index]; }

  // Returns the end, after which `count` items may be written; `set_end` then keeps them.
  T* room_for(size_t count) {
    if (capacity_ - size_ < count) {
      reallocate(std::max(size_ + count, 2 * capacity_));
    }
    return end();
  }

  void set_end(const T* new_end) { size_ = new_end - data(); }
  void clear() { size_ = 0; }

  void append(std::span<const T> items) {
    set_end(std::copy(items.begin(), items.end(), room_for(items.size())));
  }

  // The spare end of a large buffer is never touched and costs no memory, so it is not worth a
  // copy.
  void trim() {
    if (size_ * sizeof(T) < kHugePageSize / 2 && capacity_ - size_ > size_ / 2 + 64) {
      reallocate(size_);
    }
  }

  Allocation release() && { return std::move(memory_); }

 private:
  void reallocate(size_t capacity) {
    Allocation memory = allocate(capacity * sizeof(T), alignof(T));
    std::copy(begin(), end(), static_cast<T*>(memory.get()));
    memory_ = std::move(memory);
    capacity_ = capacity;
  }

  Allocation memory_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace spoke::core
