#include "cuts.hpp"

namespace spoke::core {

Cuts::Cuts(FieldReader& fields, const Model& model) {
  const std::string_view letters = fields.bytes();
  // If no step splits at spaces, this is how the model sees one, and the model has to.
  const std::string_view space = fields.bytes();
  after_lines_ = fields.flag();
  for (const char& letter : letters) {
    is_letter_before_space_[static_cast<uint8_t>(letter)] =
        space.empty() || model.joins.keeps_apart({&letter, 1}, space);
  }
}

size_t Cuts::next(std::string_view text, size_t position) const {
  for (position = std::max<size_t>(position, 1); position + 4 < text.size(); ++position) {
    const char after = text[position + 1];
    if (text[position] == ' ' && after >= 'a' && after <= 'z' &&
        is_letter_before_space_[static_cast<uint8_t>(text[position - 1])]) {
      return position;
    }
    if (text[position] == '\n' && after_lines_ && char_at(text, position + 1).is(kLetter) &&
        !char_before(text, position).is(kWhitespace)) {
      return position + 1;
    }
  }
  return text.size();
}

}  // namespace spoke::core
