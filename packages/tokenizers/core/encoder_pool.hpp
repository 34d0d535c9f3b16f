// Keeps idle encoders, and so their caches, between calls.
//
// It has no lock, because a fork could leave one held for ever in the child.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "encoder.hpp"

namespace spoke::core {

class EncoderPool {
 public:
  explicit EncoderPool(const spoke_tables& tables);
  ~EncoderPool();

  const Pipeline& pipeline() const { return pipeline_; }

  // Makes a new encoder if none is idle.
  std::unique_ptr<Encoder> take();
  void give_back(std::unique_ptr<Encoder> encoder);

  // Leaves one encoder, which has seen no text.
  void reset();

 private:
  void drop_idle();

  const Pipeline pipeline_;
  std::vector<std::atomic<Encoder*>> idle_;
};

}  // namespace spoke::core
