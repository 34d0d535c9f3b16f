// What goes around the ids of a text or a pair. compile/frames.py writes it.
#pragma once

#include "values.hpp"

namespace spoke::binding {

struct Frame {
  enum class Trimming { kNone, kAllSpaces, kAllButAPrefix, kByLayout };

  // A special token; or a whole sequence, whose index then counts down from kNoId.
  struct Slot {
    uint32_t id;
    uint32_t type_id;

    bool is_sequence() const { return sequence() < 2; }
    size_t sequence() const { return core::kNoId - id; }
  };

  Frame(nb::handle row, nb::object its_key) : key(std::move(its_key)) {
    const Borrowed borrowed(row);
    core::FieldReader fields(borrowed.bytes());
    for (const Slot slot : fields.array<Slot>()) {
      slots.push_back(slot);
      ++(slot.is_sequence() ? width : added);
    }
    trimming = static_cast<Trimming>(fields.number());
    cuts_left = fields.flag();
    pads_left = fields.flag();
    padding = {fields.id(), fields.id()};
    core::require(width == 1 || width == 2, "a frame holds one sequence or two");
  }

  // What Python needs to lay an encoding out.
  nb::object key;
  std::vector<Slot> slots;
  // How many sequences it holds, and how many special tokens.
  size_t width = 0;
  size_t added = 0;
  Trimming trimming;
  bool cuts_left;
  bool pads_left;
  Slot padding;
};

}  // namespace spoke::binding
