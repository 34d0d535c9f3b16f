#include "bpe/model.hpp"

#include "bpe/merger.hpp"

namespace spoke::core {

BpeModel::BpeModel(const spoke_tables& tables)
    : vocabulary({tables.token_bytes.data, tables.token_bytes.size},
                 {tables.token_offsets, tables.token_offset_count}),
      merges(vocabulary, {tables.byte_ids, tables.byte_id_count},
             {tables.merges, tables.merge_count}) {
  for (uint32_t id = 0; id < vocabulary.size(); ++id) {
    const std::string_view token = vocabulary.token(id);
    if (token.empty() || token.size() > WordKey::kLongestShort) {
      continue;
    }
    // The merges need not lead from a token's bytes back to that token.
    uint32_t ids[WordKey::kLongestShort];
    if (merge_word(merges, token, ids) == ids + 1) {
      char padded[sizeof(WordKey)] = {};
      token.copy(padded, token.size());
      seeds.push_back({WordKey::of_short(padded, token.size()), ids[0]});
    }
  }
}

}  // namespace spoke::core
