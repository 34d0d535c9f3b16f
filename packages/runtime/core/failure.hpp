// The core's one exception, which the C interface turns into an error code.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "spoke/runtime.h"

namespace spoke::core {

struct Failure : std::runtime_error {
  Failure(spoke_runtime_code kind, const std::string& message)
      : std::runtime_error(message), code(kind) {}

  spoke_runtime_code code;
};

// The message is the parts, which are text and whole numbers.
template <typename... Parts>
[[noreturn]] void fail(spoke_runtime_code code, const Parts&... parts) {
  std::string message;
  const auto append = [&](const auto& part) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
      message += std::to_string(part);
    } else {
      message += std::string_view(part);
    }
  };
  (append(parts), ...);
  throw Failure(code, message);
}

}  // namespace spoke::core
