// The base of Encoding. On a short text, making that and reading its ids in Python would take as
// long as encoding does.
#pragma once

#include "values.hpp"

namespace spoke::binding {

nb::object id_list(std::span<const uint32_t> ids);

// Makes an instance of `type`, a subclass of PackedIds. `packed` is a buffer of ids.
nb::object new_packed_ids(nb::handle type, nb::object packed, nb::handle plan, nb::handle text,
                          bool special);

void define_packed_ids(nb::module_& module);

}  // namespace spoke::binding
