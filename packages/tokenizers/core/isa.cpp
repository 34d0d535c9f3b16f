#include "isa.hpp"

#include <cstdint>
#include <cstdlib>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace spoke::core {
namespace {

constexpr Isa kAllIsas[] = {Isa::kScalar, Isa::kAvx2, Isa::kAvx512, Isa::kNeon};

#if defined(__x86_64__)

bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

uint32_t registers_saved_by_os() {
  uint32_t low;
  uint32_t high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

// __builtin_cpu_supports answers no to everything when zig links the library.
std::span<const Isa> detect() {
  constexpr uint32_t kYmmState = 0x06;
  constexpr uint32_t kZmmState = 0xE6;
  const std::span<const Isa> all(kAllIsas);
  uint32_t eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
      !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_POPCNT | bit_FMA | bit_F16C)) {
    return all.first(1);
  }
  const uint32_t saved = registers_saved_by_os();
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !has_all(saved, kYmmState) ||
      !has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) {
    return all.first(1);
  }
  if (!has_all(saved, kZmmState) || !has_all(ebx, bit_AVX512F | bit_AVX512BW)) {
    return all.first(2);
  }
  return all.first(3);
}

#elif defined(__aarch64__)

// The calling conventions of Linux, macOS and Windows on aarch64 all require NEON.
std::span<const Isa> detect() {
  static constexpr Isa kIsas[] = {Isa::kScalar, Isa::kNeon};
  return kIsas;
}

#else

std::span<const Isa> detect() { return std::span(kAllIsas).first(1); }

#endif

std::string list_names(std::span<const Isa> isas) {
  std::string names;
  for (const Isa isa : isas) {
    names += names.empty() ? "" : ", ";
    names += isa_name(isa);
  }
  return names;
}

const Isa* find_isa(std::span<const Isa> isas, const std::string& name) {
  for (const Isa& isa : isas) {
    if (name == isa_name(isa)) {
      return &isa;
    }
  }
  return nullptr;
}

}  // namespace

Isa active_isa() {
  const char* forced = std::getenv("SPOKE_ISA");
  if (forced == nullptr || *forced == '\0') {
    return supported_isas().back();
  }
  if (const Isa* isa = find_isa(supported_isas(), forced)) {
    return *isa;
  }
  const char* fault =
      find_isa(kAllIsas, forced) ? " is not supported by this CPU" : " is not an instruction set";
  throw IsaError("SPOKE_ISA=" + std::string(forced) + fault +
                 ". Unset it, or choose from: " + list_names(supported_isas()));
}

const char* isa_name(Isa isa) {
  static constexpr const char* kNames[] = {"scalar", "avx2", "avx512", "neon"};
  return kNames[static_cast<size_t>(isa)];
}

std::span<const Isa> supported_isas() {
  static const std::span<const Isa> isas = detect();
  return isas;
}

}  // namespace spoke::core
