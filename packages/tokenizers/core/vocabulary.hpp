// The bytes of each token.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spoke::core {

class Vocabulary {
 public:
  Vocabulary(std::string_view bytes, std::span<const uint32_t> offsets);

  uint32_t size() const { return static_cast<uint32_t>(offsets_.size() - 1); }

  // Empty for an id that has no token.
  std::string_view token(uint32_t id) const {
    if (id >= size()) {
      return {};
    }
    return {bytes_.data() + offsets_[id], offsets_[id + 1] - offsets_[id]};
  }

 private:
  std::string bytes_;
  std::vector<uint32_t> offsets_;
};

}  // namespace spoke::core
