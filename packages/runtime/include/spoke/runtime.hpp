// The C++20 wrapper of runtime.h, which describes each call. Failures are thrown as Error.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>

#include "runtime.h"

namespace spoke::runtime {

class Error : public std::runtime_error {
 public:
  explicit Error(const spoke_runtime_error& error)
      : std::runtime_error(error.message), code(error.code) {}

  spoke_runtime_code code;
};

namespace detail {

template <typename Function, typename... Arguments>
auto checked(Function function, Arguments... arguments) {
  spoke_runtime_error error;
  error.code = {};
  const auto result = function(arguments..., &error);
  if (error.code != spoke_runtime_code{}) {
    throw Error(error);
  }
  return result;
}

template <typename Object, void (*kFree)(Object*)>
class Handle {
 public:
  Object* get() const { return object_.get(); }

 protected:
  explicit Handle(Object* object) : object_(object, kFree) {}

 private:
  std::unique_ptr<Object, void (*)(Object*)> object_;
};

}  // namespace detail

class Model : public detail::Handle<spoke_model, spoke_model_free> {
 public:
  Model(const void* data, size_t size, size_t threads)
      : Handle(detail::checked(spoke_model_open, data, size, threads)) {}

  size_t vocabulary_size() const { return spoke_model_vocabulary_size(get()); }
  size_t context_length() const { return spoke_model_context_length(get()); }
  size_t fixed_rope_length() const { return spoke_model_fixed_rope_length(get()); }
  size_t short_rope_length() const { return spoke_model_short_rope_length(get()); }
  size_t width() const { return spoke_model_width(get()); }
  size_t cache_bytes_per_token() const { return spoke_model_cache_bytes_per_token(get()); }
  const char* kernels() const { return spoke_model_kernels(get()); }

  void forward(std::span<const spoke_step> steps, int (*interrupted)(void*) = nullptr,
               void* argument = nullptr) {
    detail::checked(spoke_model_forward, get(), steps.data(), steps.size(), interrupted, argument);
  }

  int32_t sample(std::span<const float> logits, const spoke_sampling& sampling,
                 double uniform) const {
    if (logits.size() != vocabulary_size()) {
      throw std::invalid_argument("the logits are not one for each token of the vocabulary");
    }
    return detail::checked(spoke_model_sample, get(), logits.data(), &sampling, uniform);
  }
};

class Adapter : public detail::Handle<spoke_adapter, spoke_adapter_free> {
 public:
  Adapter(const Model& model, const void* data, size_t size)
      : Handle(detail::checked(spoke_adapter_open, model.get(), data, size)) {}
};

class Sequence : public detail::Handle<spoke_sequence, spoke_sequence_free> {
 public:
  explicit Sequence(const Model& model, const Adapter* adapter = nullptr)
      : Handle(detail::checked(spoke_sequence_create, model.get(),
                               adapter ? adapter->get() : nullptr)) {}
  Sequence(const Sequence& other) : Handle(detail::checked(spoke_sequence_copy, other.get())) {}
  Sequence(Sequence&&) = default;
  Sequence& operator=(Sequence&&) = default;

  size_t length() const { return spoke_sequence_length(get()); }
  size_t common_prefix(std::span<const int32_t> tokens) const {
    return spoke_sequence_common_prefix(get(), tokens.data(), tokens.size());
  }
  void truncate(size_t length) { spoke_sequence_truncate(get(), length); }
  void insert(size_t position, const spoke_embeddings& embeddings) {
    detail::checked(spoke_sequence_insert, get(), position, &embeddings);
  }
  void attend_to(const float* rows, size_t count) {
    detail::checked(spoke_sequence_attend_to, get(), rows, count);
  }
};

class Encoder : public detail::Handle<spoke_encoder, spoke_encoder_free> {
 public:
  Encoder(const void* data, size_t size, size_t threads)
      : Handle(detail::checked(spoke_encoder_open, data, size, threads)) {}

  size_t width() const { return spoke_encoder_width(get()); }
  size_t layers() const { return spoke_encoder_layers(get()); }
  void run(const spoke_encoding& job, int (*interrupted)(void*) = nullptr,
           void* argument = nullptr) {
    detail::checked(spoke_encoder_run, get(), &job, interrupted, argument);
  }
  size_t stage_width(const char* stage, size_t inputs) const {
    return detail::checked(spoke_encoder_stage_width, get(), stage, inputs);
  }
  void apply(const char* stage, const float* in, size_t stride, size_t count, float* out) {
    detail::checked(spoke_encoder_apply, get(), stage, in, stride, count, out);
  }
};

}  // namespace spoke::runtime
