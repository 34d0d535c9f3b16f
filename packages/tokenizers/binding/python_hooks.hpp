// Lets the core call Python. It is only used by a thread that holds the GIL.
#pragma once

#include "decoder.hpp"
#include "values.hpp"

namespace spoke::binding {

// Each piece is its text, and the origin of each character or None.
nb::object pieces_to_python(const core::Text& text);
void pieces_from_python(nb::handle pieces, core::Text& text);

class PythonHooks : public core::Hooks {
 public:
  explicit PythonHooks(nb::tuple functions) : functions_(std::move(functions)) {}

  bool is_empty() const { return functions_.size() == 0; }

  void find(size_t hook, std::string_view text, core::Buffer<core::Span>& matches) const override;
  void edit(size_t hook, core::Text& text) const override;
  void decode(size_t hook, const core::TokenList& tokens, core::TokenList& out) const override;

 private:
  nb::tuple functions_;
};

}  // namespace spoke::binding
