// The compiled file: a header, and a row of four fields.
#pragma once

#include "fields.hpp"

namespace spoke::core {

struct CompiledFile {
  // JSON, from which Python rebuilds the components. The core does not read it.
  std::string_view description;
  std::string_view model;
  std::string_view tables;
  std::string_view pipeline;
};

// Checks the header and the checksum. The parts point into `content`.
CompiledFile read_compiled(std::string_view content);
Buffer<char> write_compiled(const CompiledFile& parts);

}  // namespace spoke::core
