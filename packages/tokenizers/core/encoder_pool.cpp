#include "encoder_pool.hpp"

#include <thread>

namespace spoke::core {
namespace {

// A thread that is preempted holds on to its encoder, so more than one per CPU can be in use.
constexpr size_t kSpareEncoders = 4;

}  // namespace

EncoderPool::EncoderPool(const spoke_tables& tables)
    : pipeline_(tables), idle_(std::thread::hardware_concurrency() + kSpareEncoders) {
  reset();
}

EncoderPool::~EncoderPool() { drop_idle(); }

std::unique_ptr<Encoder> EncoderPool::take() {
  for (std::atomic<Encoder*>& place : idle_) {
    if (Encoder* encoder = place.exchange(nullptr)) {
      return std::unique_ptr<Encoder>(encoder);
    }
  }
  return std::make_unique<Encoder>(pipeline_);
}

void EncoderPool::give_back(std::unique_ptr<Encoder> encoder) {
  for (std::atomic<Encoder*>& place : idle_) {
    Encoder* vacant = nullptr;
    if (place.compare_exchange_strong(vacant, encoder.get())) {
      static_cast<void>(encoder.release());
      return;
    }
  }
}

void EncoderPool::reset() {
  drop_idle();
  give_back(std::make_unique<Encoder>(pipeline_));
}

void EncoderPool::drop_idle() {
  for (std::atomic<Encoder*>& place : idle_) {
    delete place.exchange(nullptr);
  }
}

}  // namespace spoke::core
