#include "tokenizer.hpp"

#include "text/steps.hpp"

namespace spoke::core {
namespace {

Buffer<Span> origins_of_input(std::string_view text) {
  require(text.size() <= Text::kLongest, "a text with offsets must be shorter than 4 GiB");
  Buffer<Span> origins;
  Span* end = origins.room_for(text.size());
  uint32_t chars = 0;
  for (const char byte : text) {
    chars += !is_continuation(byte) || chars == 0;
    *end++ = {chars - 1, chars};
  }
  origins.set_end(end);
  return origins;
}

void run_steps(const std::vector<Step>& steps, Text& text) {
  for (const Step& step : steps) {
    step(text);
  }
}

// Takes the spans from the tokens' own sizes, if their texts make up the word.
bool push_spelled(const Vocabulary& texts, std::span<const uint32_t> ids, std::string_view word,
                  Output& out) {
  std::string_view rest = word;
  for (const uint32_t id : ids) {
    if (texts[id].empty() || !rest.starts_with(texts[id])) {
      return false;
    }
    rest.remove_prefix(texts[id].size());
  }
  for (size_t position = 0; const uint32_t id : rest.empty() ? ids : ids.first(0)) {
    out.push(id, position, position + texts[id].size());
    position += texts[id].size();
  }
  return rest.empty();
}

void find_padded(std::string_view text, Analysis& found) {
  size_t position = 0;
  uint32_t chars = 0;
  for (const Analysis::Surface& surface : found.surfaces) {
    if (const size_t index = surface.index + 1; surface.is_added && index < found.ids.size()) {
      for (; chars < found.offsets[index].begin &&
             position + char_at(text, position).size < text.size();
           ++chars) {
        position += char_at(text, position).size;
      }
      if (const Char first = char_at(text, position);
          !first.is(kWhitespace) && first.code != spelling_of_byte(' ')) {
        found.padded.push_back(static_cast<uint32_t>(index));
      }
    }
  }
}

}  // namespace

Tokenizer::Tokenizer(const Engine& shared, FieldReader fields, const Hooks* hooks)
    : engine(shared),
      special_before(fields.array<uint32_t>()),
      special_after(fields.array<uint32_t>()),
      cuts(fields, shared.model()),
      added_(read_added_tokens(fields.bytes())),
      verbatim_(added_, false),
      normalized_(added_, true),
      normalizer_(read_steps(fields.bytes(), hooks)),
      pre_tokenizer_(read_steps(fields.bytes(), hooks)),
      needs_origins_(fields.flag()),
      decodes_bytes_(fields.flag()),
      decoder_(fields.bytes(), hooks),
      is_added_(id_count()) {
  for (const AddedToken& token : added_) {
    is_added_[token.id] = true;
  }
}

uint32_t Tokenizer::id_count() const {
  return std::max(engine.model().tokens.size(), added_.empty() ? 0 : added_.back().id + 1);
}

// Tokens that match normalized text are sought only in what the others leave.
template <typename OnAdded, typename OnWords>
void Tokenizer::split(std::string_view text, bool tracked, bool continues, Scratch& scratch,
                      OnAdded on_added, OnWords on_words) const {
  const Buffer<Span> input_origins = tracked ? origins_of_input(text) : Buffer<Span>();
  const auto report = [&](Segment found, std::string_view in, const Buffer<Span>& origins) {
    const Span origin =
        tracked ? Span{origins[found.begin].begin, origins[found.end - 1].end} : Span{};
    on_added(found.id, in.substr(found.begin, found.end - found.begin), origin);
  };
  verbatim_.segment(text, scratch.segments);
  for (const Segment outer : scratch.segments) {
    if (outer.id != kNoId) {
      report(outer, text, input_origins);
      continue;
    }
    const auto place = [&](Text& part, bool is_first) {
      part.input = text.substr(outer.begin, outer.end - outer.begin);
      part.input_start = tracked ? input_origins[outer.begin].begin : 0;
      part.starts_input = is_first;
      part.continues = continues;
    };
    Text& whole = scratch.normalized;
    place(whole, outer.begin == 0);
    whole.continues &= outer.begin == 0;
    whole.assign(whole.input, tracked ? &input_origins[outer.begin] : nullptr);
    run_steps(normalizer_, whole);
    whole.continues = continues;
    normalized_.segment(view(whole.bytes), scratch.inner_segments);
    for (const Segment inner : scratch.inner_segments) {
      if (inner.id != kNoId) {
        report(inner, view(whole.bytes), whole.origins);
        continue;
      }
      Text& words = scratch.inner_segments.size() == 1 ? whole : scratch.split;
      if (&words != &whole) {
        place(words, whole.starts_input && inner.begin == 0);
        words.assign(whole.of(span_of(inner.begin, inner.end)),
                     tracked ? &whole.origins[inner.begin] : nullptr);
      }
      run_steps(pre_tokenizer_, words);
      on_words(words);
    }
  }
}

void Tokenizer::encode(std::string_view text, bool continues, Workspace& workspace,
                       Buffer<uint32_t>& ids) const {
  Output& out = workspace.scratch.out;
  out.ids = &ids;
  out.spans = nullptr;
  split(
      text, needs_origins_, continues, workspace.scratch,
      [&](uint32_t id, std::string_view, Span) { ids.push(id); },
      [&](const Text& words) { workspace.words.encode(words, out); });
}

void Tokenizer::find_words(std::string_view text, bool continues, Scratch& scratch,
                           const std::function<void(std::string_view)>& on_added,
                           const std::function<void(const Text&)>& on_words) const {
  split(
      text, needs_origins_, continues, scratch,
      [&](uint32_t, std::string_view shown, Span) { on_added(shown); }, std::cref(on_words));
}

Analysis Tokenizer::analyze(std::string_view text) const {
  const Model& model = engine.model();
  const Engine::Lease workspace(engine);
  Analysis result;
  Output& out = (*workspace).scratch.out;
  out.ids = &result.ids;
  out.spans = &result.offsets;
  const size_t usual_count = std::min<size_t>(text.size() / 3 + 8, 1 << 16);
  result.ids.room_for(usual_count);
  result.offsets.room_for(usual_count);
  result.words.room_for(usual_count);
  uint32_t word = 0;
  const auto on_added = [&](uint32_t id, std::string_view shown, Span origin) {
    result.surfaces.push_back({result.ids.size(), std::string(shown), true});
    out.push(id, origin.begin, origin.end);
    result.words.push(word++);
  };
  const auto on_words = [&](const Text& words) {
    for (const Span piece : words.pieces) {
      const auto cached = (*workspace).words.cached(words, piece);
      if (!cached || !push_spelled(model.texts, *cached, words.of(piece), out)) {
        model.tokenize(words.of(piece), out);
      }
      for (size_t index = result.words.size(); index < result.ids.size(); ++index) {
        Span& span = result.offsets[index];
        span = {piece.begin + span.begin, piece.begin + span.end};
        if (result.ids[index] == model.open_id) {
          result.surfaces.push_back({index, std::string(words.of(span)), false});
        }
        span = {words.origins[span.begin].begin, words.origins[span.end - 1].end};
        result.words.push(word);
      }
      ++word;
    }
  };
  split(text, true, false, (*workspace).scratch, on_added, on_words);
  find_padded(text, result);
  return result;
}

Buffer<char> Tokenizer::decode(std::span<const uint32_t> ids, bool skip_special_tokens,
                               bool raw) const {
  constexpr size_t kUsualTokenSize = 6;
  constexpr size_t kCopied = Vocabulary::kPadding;
  const Vocabulary& vocabulary = decodes_bytes_ ? engine.model().texts : engine.model().tokens;
  TokenList tokens;
  tokens.bytes.room_for(kUsualTokenSize * ids.size() + kCopied);
  tokens.ends.room_for(decodes_bytes_ ? 1 : ids.size());
  for (const uint32_t id : ids) {
    if (id < is_added_.size() && is_added_[id]) {
      const AddedToken& added = *std::ranges::lower_bound(added_, id, {}, &AddedToken::id);
      if (skip_special_tokens && added.flags & AddedToken::kSpecial) {
        continue;
      }
      char* room = tokens.bytes.room_for(added.content.size() + 1);
      const char* end = decodes_bytes_ ? unspell(added.content, room) : nullptr;
      end ? tokens.bytes.set_end(end) : tokens.write(added.content);
    } else if (!vocabulary.has(id)) {
      throw std::invalid_argument("id " + std::to_string(id) + " is not in the vocabulary");
    } else if (const std::string_view token = vocabulary[id]; token.size() <= kCopied) {
      std::memcpy(tokens.bytes.room_for(kCopied), token.data(), kCopied);
      tokens.bytes.set_end(tokens.bytes.end() + token.size());
    } else {
      tokens.bytes.append(token);
    }
    if (!decodes_bytes_) {
      tokens.close();
    }
  }
  if (decodes_bytes_) {
    tokens.close();
  }
  return decoder_.run(std::move(tokens), raw);
}

}  // namespace spoke::core
