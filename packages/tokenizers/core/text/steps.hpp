// The steps that normalizers and pre-tokenizers are made of. Each maker reads its own settings.
#pragma once

#include <vector>

#include "text/hooks.hpp"

namespace spoke::core {

// A program is a row of fields: the name of each step, then its settings. The steps point into it.
std::vector<Step> read_steps(std::string_view program, const Hooks* hooks);

// Null if there is no step of this name that changes characters one by one.
Step character_step(std::string_view name);
Step metaspace_step(FieldReader& fields);
Step normal_form_step(FieldReader& fields);
Step precompiled_step(FieldReader& fields);
Step sentencepiece_step(FieldReader& fields);
Step split_step(FieldReader& fields, const Hooks* hooks);
Step scan_step(FieldReader& fields);

}  // namespace spoke::core
