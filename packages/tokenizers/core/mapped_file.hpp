// A file's content, mapped read-only.
#pragma once

#include <memory>
#include <string_view>

namespace spoke::core {

struct MappedFile {
  std::string_view content;
  std::shared_ptr<const void> owner;
};

// `path` is UTF-8 on Windows. Throws std::system_error.
MappedFile map_file(const char* path);

}  // namespace spoke::core
