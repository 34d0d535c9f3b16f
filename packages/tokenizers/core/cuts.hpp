// Where a long text may be cut, so that its chunks give the same ids alone as they do together.
// Python works out which kinds of cut a tokenizer's steps allow.
#pragma once

#include <array>

#include "model/model.hpp"

namespace spoke::core {

class Cuts {
 public:
  Cuts(FieldReader& fields, const Model& model);

  // The first cut from `position` on, or the end of the text.
  size_t next(std::string_view text, size_t position) const;

 private:
  // A cut falls between one of these letters and a space that has a small letter after it.
  std::array<bool, 256> is_letter_before_space_ = {};
  // A cut falls after a lone line feed that has a letter after it.
  bool after_lines_;
};

}  // namespace spoke::core
