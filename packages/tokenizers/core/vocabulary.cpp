#include "vocabulary.hpp"

#include <spoke/tokenizers.h>

#include <algorithm>
#include <stdexcept>

namespace spoke::core {

Vocabulary::Vocabulary(std::string_view bytes, std::span<const uint32_t> offsets)
    : bytes_(bytes), offsets_(offsets.begin(), offsets.end()) {
  if (offsets.empty() || !std::ranges::is_sorted(offsets) || offsets.back() > bytes.size()) {
    throw std::invalid_argument("the token offsets must rise and stay within the token bytes");
  }
  if (offsets.size() - 1 > SPOKE_ID_LIMIT) {
    throw std::invalid_argument("ids must be below " + std::to_string(SPOKE_ID_LIMIT));
  }
}

}  // namespace spoke::core
