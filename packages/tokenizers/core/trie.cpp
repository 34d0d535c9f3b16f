#include "trie.hpp"

#include <array>
#include <numeric>

namespace spoke::core {
namespace {

constexpr uint32_t kPageNodes = 256;
// Free places further back than this are given up, which keeps building linear.
constexpr uint32_t kSearchedNodes = 2 * kPageNodes;
constexpr Trie::Node kFreeNode = {0, Trie::kNowhere, kNoId};

class TrieBuilder {
 public:
  explicit TrieBuilder(std::span<Trie::Entry> entries) : nodes_(kPageNodes, kFreeNode) {
    waiting_.push_back({Trie::kRoot, 0, entries});
    while (!waiting_.empty()) {
      const Branch branch = waiting_.back();
      waiting_.pop_back();
      place(branch);
    }
  }

  Buffer<Trie::Node> take() { return std::move(nodes_); }

 private:
  // The entries share their first `depth` bytes, which lead to `node`.
  struct Branch {
    uint32_t node;
    size_t depth;
    std::span<Trie::Entry> entries;
  };

  // A stable sort by one byte, in which the keys that have ended come first.
  void sort_by_byte(std::span<Trie::Entry> entries, size_t depth) {
    constexpr size_t kFewEntries = 24;
    const auto rank = [depth](const Trie::Entry& entry) -> size_t {
      return entry.key.size() == depth ? 0 : 1 + static_cast<uint8_t>(entry.key[depth]);
    };
    if (entries.size() <= kFewEntries) {
      for (size_t next = 1; next < entries.size(); ++next) {
        for (size_t at = next; at > 0 && rank(entries[at - 1]) > rank(entries[at]); --at) {
          std::swap(entries[at - 1], entries[at]);
        }
      }
      return;
    }
    std::array<uint32_t, 258> starts = {};
    for (const Trie::Entry& entry : entries) {
      ++starts[rank(entry) + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    unsorted_.assign(entries.begin(), entries.end());
    for (const Trie::Entry& entry : unsorted_) {
      entries[starts[rank(entry)]++] = entry;
    }
  }

  void place(Branch branch) {
    auto [node, depth, entries] = branch;
    sort_by_byte(entries, depth);
    for (; !entries.empty() && entries[0].key.size() == depth; entries = entries.subspan(1)) {
      nodes_[node].id = entries[0].id;
    }
    const size_t first_child = waiting_.size();
    while (!entries.empty()) {
      const char byte = entries[0].key[depth];
      size_t count = 1;
      while (count < entries.size() && entries[count].key[depth] == byte) {
        ++count;
      }
      waiting_.push_back({static_cast<uint8_t>(byte), depth + 1, entries.first(count)});
      entries = entries.subspan(count);
    }
    const std::span<Branch> children = std::span(waiting_).subspan(first_child);
    if (!children.empty()) {
      const uint32_t base = find_base(children);
      nodes_[node].base = base;
      for (Branch& child : children) {
        child.node ^= base;
        nodes_[child.node].parent = node;
      }
    }
  }

  bool is_free(uint32_t place) const {
    return place != Trie::kRoot && nodes_[place].parent == Trie::kNowhere;
  }

  // Until it has a place, a child's `node` is its byte.
  uint32_t find_base(std::span<const Branch> children) {
    while (first_free_ < nodes_.size() &&
           (!is_free(first_free_) || nodes_.size() - first_free_ > kSearchedNodes)) {
      ++first_free_;
    }
    for (uint32_t place = first_free_;; ++place) {
      if (place == nodes_.size()) {
        nodes_.push_copies(kPageNodes, kFreeNode);
      }
      const uint32_t base = place ^ children[0].node;
      const auto fits = [&](const Branch& child) { return is_free(base ^ child.node); };
      if (std::ranges::all_of(children, fits)) {
        return base;
      }
    }
  }

  Buffer<Trie::Node> nodes_;
  std::vector<Branch> waiting_;
  std::vector<Trie::Entry> unsorted_;
  uint32_t first_free_ = 0;
};

}  // namespace

Buffer<Trie::Node> Trie::build(std::vector<Entry> entries) { return TrieBuilder(entries).take(); }

Trie::Trie(std::span<const Node> nodes, size_t id_count) : nodes_(nodes.data()) {
  bool is_sound = !nodes.empty() && nodes.size() % kPageNodes == 0;
  for (const Node& node : nodes) {
    is_sound &= node.base < nodes.size() && (node.id == kNoId || node.id < id_count);
  }
  require(is_sound, "a trie points outside itself");
}

}  // namespace spoke::core
