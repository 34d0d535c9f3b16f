#include "text/steps.hpp"

#include "text/matcher.hpp"

namespace spoke::core {
namespace {

Step strip_step(FieldReader& fields) {
  const bool left = fields.flag();
  return [left, right = fields.flag()](Text& text) {
    rewrite(text, [&](Rewriter& out) {
      const size_t size = out.text.size();
      const size_t begin = left && !text.continues ? skip_whitespace(out.text, 0) : 0;
      out.copy(begin, std::max(begin, right ? skip_whitespace_backwards(out.text, size) : size));
    });
  };
}

// It is put `always`, or else only where the text does not start with it.
Step prepend_step(FieldReader& fields) {
  const std::string_view prefix = fields.bytes();
  return [prefix, always = fields.flag()](Text& text) {
    rewrite(text, [&](Rewriter& out) {
      if (always ? !text.continues : !out.text.starts_with(prefix)) {
        out.put(prefix, out.origin(0));
      }
      out.copy(0, out.text.size());
    });
  };
}

Step replace_step(FieldReader& fields, const Hooks* hooks) {
  const std::string_view content = fields.bytes();
  return [content, matcher = read_matcher(fields, hooks)](Text& text) {
    rewrite(text, [&](Rewriter& out) {
      text.matches.clear();
      matcher.find(out.text, text.matches);
      size_t position = 0;
      for (const Span match : text.matches) {
        out.copy(position, match.begin);
        out.put(content, out.origin_before(match.end));
        position = match.end;
      }
      out.copy(position, out.text.size());
    });
  };
}

Step read_step(FieldReader& fields, const Hooks* hooks) {
  using Maker = Step (*)(FieldReader&);
  static constexpr std::pair<std::string_view, Maker> kMakers[] = {
      {"metaspace", metaspace_step},
      {"normal form", normal_form_step},
      {"precompiled", precompiled_step},
      {"prepend", prepend_step},
      {"scan", scan_step},
      {"sentencepiece", sentencepiece_step},
      {"strip", strip_step},
  };
  const std::string_view name = fields.bytes();
  for (const auto& [known, make] : kMakers) {
    if (name == known) {
      return make(fields);
    }
  }
  if (name == "split" || name == "replace") {
    return name == "split" ? split_step(fields, hooks) : replace_step(fields, hooks);
  }
  if (name == "hook") {
    return [hooks, hook = read_hook(fields, hooks)](Text& text) { hooks->edit(hook, text); };
  }
  Step step = character_step(name);
  require(step != nullptr, "a step is unknown");
  return step;
}

}  // namespace

std::vector<Step> read_steps(std::string_view program, const Hooks* hooks) {
  std::vector<Step> steps;
  for (FieldReader fields(program); !fields.at_end();) {
    steps.push_back(read_step(fields, hooks));
  }
  return steps;
}

}  // namespace spoke::core
