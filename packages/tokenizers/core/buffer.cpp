#include "buffer.hpp"

#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace spoke::core {

void Deallocate::operator()(void* memory) const {
  if (alignment == 0) {
    ::operator delete(memory);
  } else {
    ::operator delete(memory, std::align_val_t{alignment});
  }
}

Allocation allocate(size_t bytes, size_t alignment) {
#if defined(__linux__)
  if (bytes >= kHugePageSize) {
    const size_t rounded = (bytes + kHugePageSize - 1) / kHugePageSize * kHugePageSize;
    void* memory = ::operator new(rounded, std::align_val_t{kHugePageSize});
    // This is only advice: ordinary pages work too.
    madvise(memory, rounded, MADV_HUGEPAGE);
    return {memory, Deallocate{kHugePageSize}};
  }
#endif
  if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
    return {::operator new(bytes), Deallocate{}};
  }
  return {::operator new(bytes, std::align_val_t{alignment}), Deallocate{alignment}};
}

}  // namespace spoke::core
