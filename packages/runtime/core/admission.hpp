// Checks what a caller asks for, and lists the tokens that have to be computed.
#pragma once

#include "spoke/runtime.h"
#include "token.hpp"

namespace spoke::core {

struct Step {
  Sequence* sequence;
  std::span<const int32_t> tokens;
  float* logits;
  size_t logit_rows;
};

// It makes room in the caches. No sequence gains a token yet.
std::vector<Token> admit(const Weights& weights, const PageLayout& layout,
                         std::span<const Step> steps);

// Rows that fill `cache`, and each see all of it unless `spans` say otherwise. As in
// spoke_encoding, `spans` and `places` may be null.
std::vector<Token> admit_rows(const PageLayout& layout, Sequence& cache, size_t count,
                              const int32_t* spans, const int32_t* places);

void insert(const Weights& weights, Sequence& sequence, size_t position,
            const spoke_embeddings& embeddings);

}  // namespace spoke::core
