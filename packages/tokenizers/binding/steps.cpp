// Runs steps on their own, and lets them call back into Python.
#include "text/steps.hpp"

#include <nanobind/stl/pair.h>

#include "python_hooks.hpp"

namespace spoke::binding {
namespace {

void append_tokens(nb::handle tokens, core::TokenList& out) {
  for (const nb::handle token : tokens) {
    out.write(utf8(token));
    out.close();
  }
}

nb::object run_steps(nb::handle program, nb::tuple functions, nb::handle pieces, nb::str input,
                     uint32_t input_start) {
  const Borrowed borrowed(program);
  const PythonHooks hooks(std::move(functions));
  core::Text text;
  text.input = utf8(input);
  text.input_start = input_start;
  text.starts_input = true;
  pieces_from_python(pieces, text);
  for (const core::Step& step : core::read_steps(borrowed.bytes(), &hooks)) {
    step(text);
  }
  return pieces_to_python(text);
}

nb::object run_decoder(nb::handle program, nb::tuple functions, nb::handle tokens) {
  const Borrowed borrowed(program);
  const PythonHooks hooks(std::move(functions));
  core::TokenList list;
  append_tokens(tokens, list);
  return to_str(view(core::Decoder(borrowed.bytes(), &hooks).run(std::move(list), false)));
}

}  // namespace

nb::object pieces_to_python(const core::Text& text) {
  return make_list(text.pieces.size(), [&](size_t index) {
    const core::Span piece = text.pieces[index];
    nb::list origins;
    for (size_t at = piece.begin, size; text.tracked && at < piece.end; at += size) {
      size = core::char_at(text.of(piece), at - piece.begin).size;
      origins.append(nb::make_tuple(text.origins[at].begin, text.origins[at + size - 1].end));
    }
    return nb::make_tuple(to_str(text.of(piece)), text.tracked ? nb::object(origins) : nb::none());
  });
}

void pieces_from_python(nb::handle pieces, core::Text& text) {
  text.new_bytes.clear();
  text.new_origins.clear();
  text.new_pieces.clear();
  for (const nb::handle piece : pieces) {
    const nb::object content = piece[0];
    const nb::object origins = piece[1];
    const std::string_view bytes = utf8(content);
    text.tracked |= !origins.is_none();
    for (size_t at = 0, index = 0, size; text.tracked && at < bytes.size(); at += size, ++index) {
      size = core::char_at(bytes, at).size;
      const auto [begin, end] = nb::cast<std::pair<uint32_t, uint32_t>>(origins[index]);
      text.new_origins.push_copies(size, {begin, end});
    }
    if (const size_t begin = text.new_bytes.size(); !bytes.empty()) {
      text.new_bytes.append(bytes);
      text.new_pieces.push(core::span_of(begin, text.new_bytes.size()));
    }
  }
  text.take_new_content();
}

// Python gives the bounds of the matches in one rising list, in characters.
void PythonHooks::find(size_t hook, std::string_view text,
                       core::Buffer<core::Span>& matches) const {
  size_t position = 0;
  size_t chars = 0;
  bool is_end = false;
  for (const nb::handle bound : functions_[hook](to_str(text))) {
    for (const auto wanted = nb::cast<size_t>(bound); chars < wanted && position < text.size();
         ++chars) {
      position += core::char_at(text, position).size;
    }
    if (!is_end) {
      matches.push(core::span_of(position, position));
    }
    matches.back().end = static_cast<uint32_t>(position);
    is_end = !is_end;
  }
}

void PythonHooks::edit(size_t hook, core::Text& text) const {
  pieces_from_python(functions_[hook](pieces_to_python(text), to_str(text.input), text.input_start),
                     text);
}

void PythonHooks::decode(size_t hook, const core::TokenList& tokens, core::TokenList& out) const {
  const auto token_at = [&](size_t index) { return to_str(tokens[index]); };
  append_tokens(functions_[hook](make_list(tokens.size(), token_at)), out);
}

void define_steps(nb::module_& module) {
  module.def("run_steps", run_steps);
  module.def("run_decoder", run_decoder);
}

}  // namespace spoke::binding
