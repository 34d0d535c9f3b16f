// Shares the texts of a batch among threads.
#pragma once

#include "encoder_pool.hpp"

namespace spoke::core {

// Writes texts.size() + 1 `starts`. Threads last for the call only, so a fork loses none.
Buffer<uint32_t> encode_batch(EncoderPool& pool, const AddedTokens& added_tokens,
                              std::span<const spoke_text> texts, size_t threads, int64_t* starts);

}  // namespace spoke::core
