// Working memory: a row of floats for each token.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <new>

#include "kernels/kernels.hpp"

namespace spoke::core {

// Zeroed memory that starts at a cache line.
template <typename Value>
class Aligned {
 public:
  Value* data() const { return data_.get(); }
  size_t size() const { return size_; }

  // Growing loses the content.
  void reserve(size_t size) {
    if (size > size_) {
      size_ = 0;
      data_.reset();
      data_.reset(static_cast<Value*>(::operator new(size * sizeof(Value), kLine)));
      std::fill_n(data(), size, Value{});
      size_ = size;
    }
  }

 private:
  static constexpr std::align_val_t kLine{64};
  struct Free {
    void operator()(Value* memory) const { ::operator delete(memory, kLine); }
  };

  std::unique_ptr<Value, Free> data_;
  size_t size_ = 0;
};

// Each row is padded with zeros to whole blocks, which the kernels read.
class Rows {
 public:
  explicit Rows(size_t width) : stride_(round_up(width, kBlockColumns) + kTileRows) {}

  float* operator[](size_t row) const { return values_.data() + row * stride_; }
  size_t stride() const { return stride_; }
  size_t size() const { return size_; }

  void resize(size_t rows) {
    values_.reserve(rows * stride_);
    size_ = rows;
  }

 private:
  // One more cache line keeps the rows of a wide model out of each other's cache sets.
  size_t stride_;
  size_t size_ = 0;
  Aligned<float> values_;
};

}  // namespace spoke::core
