// The base of Encoding. On short texts, making that and reading its columns in Python would take
// longer than encoding does.
#pragma once

#include "values.hpp"

namespace spoke::binding {

nb::object id_list(std::span<const uint32_t> ids);
nb::object span_list(std::span<const core::Span> spans);

// Makes an instance of `type`, a subclass of PackedIds, for one whole text.
nb::object pack_encoding(nb::handle type, nb::handle plan, nb::handle frame, nb::handle text,
                         const nb::bytes& ids);

void define_packed_ids(nb::module_& module);

}  // namespace spoke::binding
