// Multiplies rows of activations by matrices, on all threads.
#pragma once

#include <array>
#include <unordered_map>

#include "token.hpp"

namespace spoke::core {

struct Projection {
  const Matrix& matrix;
  Rows& out;
};

class Linear {
 public:
  Linear(const Kernels& kernels, ThreadPool& pool) : kernels_(kernels), pool_(pool) {}

  // Up to three matrices that read the same input are one job. `tokens` select the adapters, and
  // may be empty.
  void project(const Rows& in, std::initializer_list<Projection> projections, Tokens tokens = {});

  // Computes again, with this matrix, some tiles of each row of `out`: `count` for each in turn.
  void project_tiles(const Rows& in, const Matrix& matrix, Rows& out,
                     std::span<const uint32_t> tiles, size_t count);

 private:
  // The rows in the form that one matrix reads.
  struct Input {
    const Rows* rows;
    Aligned<Block> blocks;
    Aligned<float> block_sums;
  };

  // For each task of a job, the first weights that it reads.
  using Starts = std::vector<std::span<const uint8_t>>;

  const Starts& follow(std::span<const Projection> projections, size_t units, size_t tasks);
  void prepare(const Rows& in, const Matrix& matrix, Input& input);
  void multiply(const Input& input, const Matrix& matrix, Rows& out, size_t tile, size_t tiles,
                size_t token, size_t tokens, const uint8_t* next) const;
  void adapt(const Rows& in, const Projection& projection, Tokens tokens);

  const Kernels& kernels_;
  ThreadPool& pool_;
  std::array<Input, 3> inputs_;
  Aligned<float> low_rank_;
  // By a job's first matrix, the job that came after it last time. Memory is then read ahead while
  // the threads would wait for each other.
  std::unordered_map<const uint8_t*, Starts> following_;
  Starts* after_latest_ = nullptr;
};

}  // namespace spoke::core
