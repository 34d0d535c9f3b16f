// Finds the kernels that this CPU can run.
#include <cstdlib>
#include <string>
#include <vector>

#include "../failure.hpp"
#include "kernels.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(_WIN32)
#include <windows.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

namespace spoke::core {
namespace {

#if defined(__x86_64__)

// __builtin_cpu_supports answers no to everything when zig links the library.
void add_vector_kernels(std::vector<Kernels>& found) {
  const auto has = [](uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; };
  uint32_t a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) {
    return;
  }
  uint32_t saved_registers;
  __asm__ volatile("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(saved_registers, 0x06) ||
      !has(b, bit_AVX2)) {
    return;
  }
  found.push_back({kAvx2Floats, kAvx2Integers, "avx2", "avx2"});
  if (has(saved_registers, 0xE6) && has(b, bit_AVX512F | bit_AVX512BW)) {
    found.push_back(has(c, bit_AVX512VNNI)
                        ? Kernels{kAvx512Floats, kVnniIntegers, "avx512", "avx512+vnni"}
                        : Kernels{kAvx512Floats, kAvx2Integers, "avx512", "avx512"});
  }
}

#elif defined(__aarch64__)

bool has_dot_products() {
#if defined(_WIN32)
  constexpr DWORD kDotProducts = 43;
  return IsProcessorFeaturePresent(kDotProducts);
#elif defined(__linux__)
  constexpr unsigned long kDotProducts = 1 << 20;
  return getauxval(AT_HWCAP) & kDotProducts;
#elif defined(__APPLE__)
  return true;
#else
  return false;
#endif
}

void add_vector_kernels(std::vector<Kernels>& found) {
  found.push_back(has_dot_products()
                      ? Kernels{kNeonFloats, kNeonDotIntegers, "neon", "neon+dotprod"}
                      : Kernels{kNeonFloats, kNeonIntegers, "neon", "neon"});
}

#else

void add_vector_kernels(std::vector<Kernels>&) {}

#endif

}  // namespace

std::span<const Kernels> supported_kernels() {
  static const std::vector<Kernels> supported = [] {
    std::vector<Kernels> found = {{kScalarFloats, kScalarIntegers, "scalar", "scalar"}};
    add_vector_kernels(found);
    return found;
  }();
  return supported;
}

const Kernels& chosen_kernels() {
  const char* variable = std::getenv("SPOKE_ISA");
  const std::string wanted = variable ? variable : "";
  std::string choices;
  for (const Kernels& kernels : supported_kernels()) {
    if (wanted == kernels.isa) {
      return kernels;
    }
    choices += (choices.empty() ? "" : ", ") + std::string(kernels.isa);
  }
  if (!wanted.empty()) {
    fail(SPOKE_RUNTIME_ISA, "SPOKE_ISA=", wanted,
         " names no instruction set of this CPU. Unset it, or choose from: ", choices);
  }
  return supported_kernels().back();
}

}  // namespace spoke::core
