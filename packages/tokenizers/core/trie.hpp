// A set of byte strings with an id each, as a double array: the child of a node for a byte is at
// `base ^ byte`, if that place names the node as its parent.
#pragma once

#include <vector>

#include "fields.hpp"

namespace spoke::core {

constexpr uint32_t kNoId = 0xFFFFFFFF;

class Trie {
 public:
  struct Node {
    uint32_t base;
    uint32_t parent;
    uint32_t id;
  };

  struct Entry {
    std::string_view key;
    uint32_t id;
  };

  struct Match {
    uint32_t id = kNoId;
    size_t size = 0;
  };

  static constexpr uint32_t kRoot = 0;
  static constexpr uint32_t kNowhere = kNoId;

  // Of two entries with one key, the later counts. An empty key is never found.
  static Buffer<Node> build(std::vector<Entry> entries);

  Trie() = default;
  // Checks that no walk leaves the nodes, and that every id is below `id_count`.
  Trie(std::span<const Node> nodes, size_t id_count);

  // Calls `found(id, size)` for each key that starts the text, the shortest first. Returns the
  // node that the whole text leads to.
  template <typename Found>
  uint32_t walk(uint32_t node, std::string_view text, Found found) const {
    for (size_t size = 1; size <= text.size(); ++size) {
      const uint32_t child = nodes_[node].base ^ static_cast<uint8_t>(text[size - 1]);
      if (nodes_[child].parent != node) {
        return kNowhere;
      }
      node = child;
      if (nodes_[node].id != kNoId) {
        found(nodes_[node].id, size);
      }
    }
    return node;
  }

  Match longest(std::string_view text, uint32_t node = kRoot) const {
    Match match;
    walk(node, text, [&match](uint32_t id, size_t size) { match = {id, size}; });
    return match;
  }

 private:
  const Node* nodes_ = nullptr;
};

}  // namespace spoke::core
