// The whole way between text and ids. It never changes, so any number of threads may use it.
#pragma once

#include <string>

#include "cuts.hpp"
#include "decoder.hpp"
#include "engine.hpp"

namespace spoke::core {

// All that is known of a text's tokens.
struct Analysis {
  // A token that shows other text than the vocabulary has for it.
  struct Surface {
    size_t index;
    std::string text;
    bool is_added;
  };

  Buffer<uint32_t> ids;
  // In characters.
  Buffer<Span> offsets;
  Buffer<uint32_t> words;
  std::vector<Surface> surfaces;
  // The tokens that follow an added token, and do not start at a space in the text.
  std::vector<uint32_t> padded;
};

class Tokenizer {
 public:
  // The program is a row of fields. It outlives the tokenizer, as the engine and the hooks do.
  Tokenizer(const Engine& shared, std::string_view program, const Hooks* hooks)
      : Tokenizer(shared, FieldReader(program), hooks) {}
  Tokenizer(const Tokenizer&) = delete;

  // Appends ids. `continues` says that the text starts at a cut.
  void encode(std::string_view text, bool continues, Workspace& workspace,
              Buffer<uint32_t>& ids) const;
  // Stops short of the model: it reports each added token, and the words of each stretch between.
  void find_words(std::string_view text, bool continues, Scratch& scratch,
                  const std::function<void(std::string_view)>& on_added,
                  const std::function<void(const Text&)>& on_words) const;
  Analysis analyze(std::string_view text) const;
  Buffer<char> decode(std::span<const uint32_t> ids, bool skip_special_tokens, bool raw) const;

  bool has(uint32_t id) const {
    return id < is_added_.size() && (is_added_[id] || engine.model().tokens.has(id));
  }
  // One more than the highest id.
  uint32_t id_count() const;

  const Engine& engine;
  // What the post-processor puts around a single text.
  const std::span<const uint32_t> special_before;
  const std::span<const uint32_t> special_after;
  const Cuts cuts;

 private:
  Tokenizer(const Engine& shared, FieldReader fields, const Hooks* hooks);

  // Calls `on_added(id, text, origin)` for each added token, and `on_words(Text&)` for each stretch
  // between them.
  template <typename OnAdded, typename OnWords>
  void split(std::string_view text, bool tracked, bool continues, Scratch& scratch,
             OnAdded on_added, OnWords on_words) const;

  const std::vector<AddedToken> added_;
  const TokenMatcher verbatim_;
  const TokenMatcher normalized_;
  const std::vector<Step> normalizer_;
  const std::vector<Step> pre_tokenizer_;
  // Some step depends on where its text came from.
  const bool needs_origins_;
  // The tokens are turned into the bytes that they spell, before the decoder's steps.
  const bool decodes_bytes_;
  const Decoder decoder_;
  std::vector<bool> is_added_;
};

}  // namespace spoke::core
