// The C interface. No exception leaves it.
#include <cstdio>
#include <system_error>

#include "failure.hpp"
#include "sampler.hpp"
#include "transformer.hpp"

namespace core = spoke::core;

struct spoke_model {
  std::shared_ptr<core::Transformer> transformer;
};

struct spoke_encoder {
  std::shared_ptr<core::Transformer> transformer;
};

struct spoke_adapter {
  std::shared_ptr<core::Transformer> transformer;
  std::shared_ptr<const core::Adapter> adapter;
};

struct spoke_sequence {
  std::shared_ptr<core::Transformer> transformer;
  core::Sequence sequence;
};

namespace {

template <typename Result, typename Call>
Result guarded(spoke_runtime_error* error, Result failed, Call call) {
  const auto report = [&](spoke_runtime_code code, const char* message) {
    if (error != nullptr) {
      error->code = code;
      std::snprintf(error->message, sizeof error->message, "%s", message);
    }
    return failed;
  };
  try {
    return call();
  } catch (const core::Failure& failure) {
    return report(failure.code, failure.what());
  } catch (const std::bad_alloc&) {
    return report(SPOKE_RUNTIME_MEMORY, "there is too little memory to run the model");
  } catch (const std::system_error&) {
    // Starting a thread is all that the core asks of the system, apart from memory.
    return report(SPOKE_RUNTIME_SYSTEM, "the system cannot start so many threads: ask for fewer");
  } catch (const std::exception& failure) {
    return report(SPOKE_RUNTIME_SYSTEM, failure.what());
  }
}

template <typename Object>
void check_owner(const spoke_model* model, const Object* object) {
  if (object->transformer != model->transformer) {
    core::fail(SPOKE_RUNTIME_ARGUMENT, "a sequence or an adapter belongs to another model");
  }
}

auto open_transformer(const void* data, size_t size, size_t threads, core::Role role) {
  if (threads < 1 || threads > 1024) {
    core::fail(SPOKE_RUNTIME_ARGUMENT, "threads must be from 1 to 1024, not ", threads);
  }
  return std::make_shared<core::Transformer>(data, size, threads, role);
}

core::Check stopping_if(int (*interrupted)(void*), void* argument) {
  return [=] {
    if (interrupted != nullptr && interrupted(argument)) {
      core::fail(SPOKE_RUNTIME_INTERRUPTED, "the forward pass was interrupted");
    }
  };
}

const core::Stage& find_stage(const spoke_encoder* encoder, const char* name) {
  const auto& stages = encoder->transformer->weights.stages;
  if (!stages.contains(name)) {
    core::fail(SPOKE_RUNTIME_ARGUMENT, "the encoder has no stage ", name);
  }
  return stages.at(name);
}

// The least short length among the ropes that grow, or among the others.
size_t short_length(const spoke_model* model, bool grows) {
  const auto& weights = model->transformer->weights;
  size_t length = weights.context;
  for (const auto& rope : weights.ropes) {
    if ((rope.growth > 0) == grows) {
      length = std::min(length, rope.short_length);
    }
  }
  return length;
}

}  // namespace

const char* spoke_runtime_isa(size_t index) {
  const auto supported = core::supported_kernels();
  return index < supported.size() ? supported[index].isa : nullptr;
}

spoke_model* spoke_model_open(const void* data, size_t size, size_t threads,
                              spoke_runtime_error* error) {
  return guarded<spoke_model*>(error, nullptr, [&] {
    return new spoke_model{open_transformer(data, size, threads, core::Role::kDecoder)};
  });
}

void spoke_model_free(spoke_model* model) { delete model; }

size_t spoke_model_vocabulary_size(const spoke_model* model) {
  return model->transformer->weights.vocabulary;
}

size_t spoke_model_context_length(const spoke_model* model) {
  return model->transformer->weights.context;
}

size_t spoke_model_fixed_rope_length(const spoke_model* model) { return short_length(model, true); }

size_t spoke_model_short_rope_length(const spoke_model* model) {
  return short_length(model, false);
}

size_t spoke_model_width(const spoke_model* model) { return model->transformer->weights.width; }

size_t spoke_model_cache_bytes_per_token(const spoke_model* model) {
  return model->transformer->cache_bytes_per_token();
}

const char* spoke_model_kernels(const spoke_model* model) {
  return model->transformer->kernels.name;
}

spoke_adapter* spoke_adapter_open(const spoke_model* model, const void* data, size_t size,
                                  spoke_runtime_error* error) {
  return guarded<spoke_adapter*>(error, nullptr, [&] {
    const std::span file(static_cast<const uint8_t*>(data), size);
    return new spoke_adapter{model->transformer,
                             std::make_shared<core::Adapter>(model->transformer->weights, file)};
  });
}

void spoke_adapter_free(spoke_adapter* adapter) { delete adapter; }

spoke_sequence* spoke_sequence_create(const spoke_model* model, const spoke_adapter* adapter,
                                      spoke_runtime_error* error) {
  return guarded<spoke_sequence*>(error, nullptr, [&] {
    core::Sequence sequence;
    if (adapter != nullptr) {
      check_owner(model, adapter);
      sequence.adapter = adapter->adapter;
    }
    return new spoke_sequence{model->transformer, sequence};
  });
}

spoke_sequence* spoke_sequence_copy(const spoke_sequence* sequence, spoke_runtime_error* error) {
  return guarded<spoke_sequence*>(error, nullptr, [&] { return new spoke_sequence(*sequence); });
}

void spoke_sequence_free(spoke_sequence* sequence) { delete sequence; }

size_t spoke_sequence_length(const spoke_sequence* sequence) {
  return sequence->sequence.tokens.size();
}

size_t spoke_sequence_common_prefix(const spoke_sequence* sequence, const int32_t* tokens,
                                    size_t count) {
  return std::ranges::mismatch(std::span(tokens, count), sequence->sequence.tokens).in2 -
         sequence->sequence.tokens.begin();
}

void spoke_sequence_truncate(spoke_sequence* sequence, size_t length) {
  sequence->sequence.truncate(length);
}

int spoke_sequence_insert(spoke_sequence* sequence, size_t position,
                          const spoke_embeddings* embeddings, spoke_runtime_error* error) {
  return guarded(error, -1, [&] {
    core::insert(sequence->transformer->weights, sequence->sequence, position, *embeddings);
    return 0;
  });
}

int spoke_sequence_attend_to(spoke_sequence* sequence, const float* rows, size_t count,
                             spoke_runtime_error* error) {
  return guarded(error, -1, [&] {
    sequence->transformer->attend_to(sequence->sequence, rows, count);
    return 0;
  });
}

int spoke_model_forward(spoke_model* model, const spoke_step* steps, size_t count,
                        int (*interrupted)(void*), void* argument, spoke_runtime_error* error) {
  return guarded(error, -1, [&] {
    std::vector<core::Step> list;
    for (const spoke_step& step : std::span(steps, count)) {
      check_owner(model, step.sequence);
      list.push_back(
          {&step.sequence->sequence, {step.tokens, step.count}, step.logits, step.logit_rows});
    }
    model->transformer->forward(list, stopping_if(interrupted, argument));
    return 0;
  });
}

int32_t spoke_model_sample(const spoke_model* model, const float* logits,
                           const spoke_sampling* sampling, double uniform,
                           spoke_runtime_error* error) {
  return guarded<int32_t>(error, -1, [&] {
    const core::Transformer& transformer = *model->transformer;
    return core::sample(transformer.kernels, {logits, transformer.weights.vocabulary}, *sampling,
                        uniform);
  });
}

spoke_encoder* spoke_encoder_open(const void* data, size_t size, size_t threads,
                                  spoke_runtime_error* error) {
  return guarded<spoke_encoder*>(error, nullptr, [&] {
    return new spoke_encoder{open_transformer(data, size, threads, core::Role::kEncoder)};
  });
}

void spoke_encoder_free(spoke_encoder* encoder) { delete encoder; }

size_t spoke_encoder_width(const spoke_encoder* encoder) {
  return encoder->transformer->weights.width;
}

size_t spoke_encoder_layers(const spoke_encoder* encoder) {
  return encoder->transformer->weights.layers.size();
}

int spoke_encoder_run(spoke_encoder* encoder, const spoke_encoding* job, int (*interrupted)(void*),
                      void* argument, spoke_runtime_error* error) {
  return guarded(error, -1, [&] {
    encoder->transformer->encode(*job, stopping_if(interrupted, argument));
    return 0;
  });
}

int32_t spoke_encoder_stage_width(const spoke_encoder* encoder, const char* stage, size_t inputs,
                                  spoke_runtime_error* error) {
  return guarded<int32_t>(error, -1, [&] {
    const core::Stage& found = find_stage(encoder, stage);
    if (found.inputs != inputs) {
      core::fail(SPOKE_RUNTIME_ARGUMENT, "the encoder's stage ", stage, " takes rows of ",
                 found.inputs, " values, not ", inputs);
    }
    return static_cast<int32_t>(found.outputs);
  });
}

int spoke_encoder_apply(spoke_encoder* encoder, const char* stage, const float* in, size_t stride,
                        size_t count, float* out, spoke_runtime_error* error) {
  return guarded(error, -1, [&] {
    encoder->transformer->apply(find_stage(encoder, stage), in, stride, count, out);
    return 0;
  });
}
