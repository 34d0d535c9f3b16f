#include "training/pieces.hpp"

#include <limits>

namespace spoke::core {
namespace {

// Finds the pieces that start with one letter, by sorting its places one more letter at a time.
class PieceFinder {
 public:
  // It numbers the pieces from zero, in `longest` too.
  PieceFinder(const Corpus& corpus, const Buffer<uint32_t>& word_at, size_t max_length,
              Buffer<uint32_t>& longest)
      : corpus_(corpus), word_at_(word_at), max_length_(max_length), longest_(longest) {}

  void find(std::span<const uint32_t> places, Workers& workers) {
    std::vector<uint64_t> items(places.begin(), places.end());
    std::vector<Group> waiting = {{items, 1, Pieces::kNone}};
    while (!waiting.empty()) {
      Group group = waiting.back();
      waiting.pop_back();
      if (group.items.size() > kLargeGroup) {
        workers.check();
      }
      divide(group, waiting);
    }
  }

  std::vector<Pieces::Node> nodes;
  std::vector<Pieces::Usage> usages;

 private:
  static constexpr size_t kLargeGroup = 256;

  // Places that start with the same `length` letters. An item's low half is its place.
  struct Group {
    std::span<uint64_t> items;
    uint32_t length;
    uint32_t parent;
  };

  static uint32_t place_of(uint64_t item) { return static_cast<uint32_t>(item); }
  static uint32_t letter_of(uint64_t item) { return static_cast<uint32_t>(item >> 32); }

  // Puts the next letter in each item's high half, and returns whether all go on with the same.
  bool read_next_letters(const Group& group) const {
    bool agree = true;
    for (uint64_t& item : group.items) {
      const uint32_t letter =
          group.length < max_length_ ? corpus_.text[place_of(item) + group.length] : Corpus::kEnd;
      item = uint64_t{letter} << 32 | place_of(item);
      agree &= letter != Corpus::kEnd && letter == letter_of(group.items[0]);
    }
    return agree;
  }

  void divide(Group group, std::vector<Group>& waiting) {
    const bool is_letter = group.parent == Pieces::kNone;
    uint64_t count = 0;
    for (const uint64_t item : group.items) {
      count += corpus_.counts[word_at_[place_of(item)]];
    }
    if (count < 2 && !is_letter) {
      longest_[place_of(group.items[0])] = group.parent;
      return;
    }
    while (read_next_letters(group) && !is_letter) {
      ++group.length;
    }
    const auto piece = static_cast<uint32_t>(nodes.size());
    nodes.push_back({group.parent, group.length, 0});
    usages.push_back({place_of(group.items[0]), static_cast<uint32_t>(group.items.size()),
                      static_cast<double>(count)});
    std::sort(group.items.begin(), group.items.end(),
              [](uint64_t one, uint64_t other) { return letter_of(one) < letter_of(other); });
    std::span<uint64_t> rest = group.items;
    while (!rest.empty() && letter_of(rest[0]) != Corpus::kEnd) {
      size_t size = 1;
      while (size < rest.size() && letter_of(rest[size]) == letter_of(rest[0])) {
        ++size;
      }
      waiting.push_back({rest.first(size), group.length + 1, piece});
      rest = rest.subspan(size);
    }
    for (const uint64_t item : rest) {
      longest_[place_of(item)] = piece;
    }
  }

  const Corpus& corpus_;
  const Buffer<uint32_t>& word_at_;
  const size_t max_length_;
  Buffer<uint32_t>& longest_;
};

}  // namespace

Pieces::Pieces(const Corpus& corpus, size_t max_length, Workers& workers)
    : longest(corpus.text.size(), kNone) {
  const size_t letters = corpus.alphabet.size();
  workers.begin("Find pieces", corpus.text.size() - corpus.word_count());
  std::vector<std::vector<uint32_t>> places(letters);
  Buffer<uint32_t> word_at(corpus.text.size(), 0);
  for (uint32_t word = 0; word < corpus.word_count(); ++word) {
    for (uint32_t place = corpus.starts[word]; corpus.text[place] != Corpus::kEnd; ++place) {
      places[corpus.text[place]].push_back(place);
      word_at[place] = word;
    }
    workers.check_now_and_then();
  }
  std::vector<std::vector<Node>> found_nodes(letters);
  std::vector<std::vector<Usage>> found_usages(letters);
  workers.share(letters, [&](size_t letter, size_t) {
    PieceFinder finder(corpus, word_at, max_length, longest);
    finder.find(places[letter], workers);
    found_nodes[letter] = std::move(finder.nodes);
    found_usages[letter] = std::move(finder.usages);
    workers.advance(places[letter].size());
    places[letter] = std::vector<uint32_t>();
  });
  std::vector<uint32_t> firsts(letters + 1);
  for (size_t letter = 0; letter < letters; ++letter) {
    firsts[letter + 1] = firsts[letter] + static_cast<uint32_t>(found_nodes[letter].size());
  }
  nodes.reserve(firsts.back());
  usages.reserve(firsts.back());
  for (size_t letter = 0; letter < letters; ++letter) {
    for (Node node : std::exchange(found_nodes[letter], {})) {
      node.parent += node.parent == kNone ? 0 : firsts[letter];
      nodes.push_back(node);
    }
    for (const Usage& usage : std::exchange(found_usages[letter], {})) {
      usages.push_back(usage);
    }
  }
  for (size_t place = 0; place < longest.size(); ++place) {
    longest[place] += corpus.text[place] == Corpus::kEnd ? 0 : firsts[corpus.text[place]];
  }
}

void Pieces::keep_best(size_t count, std::vector<double> worth, Workers& workers) {
  if (count >= size()) {
    return;
  }
  for (size_t piece = 0; piece < size(); ++piece) {
    if (nodes[piece].parent == kNone) {
      worth[piece] = std::numeric_limits<double>::infinity();
    }
  }
  std::vector<double> ranked = worth;
  std::nth_element(ranked.begin(), ranked.end() - count, ranked.end());
  const double lowest = *(ranked.end() - count);
  auto ties_left = std::count(ranked.end() - count, ranked.end(), lowest);

  // A piece that goes hands its places to its parent.
  std::vector<uint32_t> heirs(size());
  uint32_t kept = 0;
  for (size_t piece = 0; piece < heirs.size(); ++piece) {
    Node node = nodes[piece];
    node.parent = node.parent == kNone ? kNone : heirs[node.parent];
    if (worth[piece] > lowest || (worth[piece] == lowest && ties_left-- > 0)) {
      nodes[kept] = node;
      usages[kept] = usages[piece];
      heirs[piece] = kept++;
    } else {
      heirs[piece] = node.parent;
    }
  }
  nodes.resize(kept);
  usages.resize(kept);
  workers.share_range(longest.size(), 1 << 18, [&](size_t begin, size_t end, size_t) {
    for (size_t place = begin; place < end; ++place) {
      longest[place] = longest[place] == kNone ? kNone : heirs[longest[place]];
    }
  });
}

}  // namespace spoke::core
