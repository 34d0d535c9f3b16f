#include "mapped_file.hpp"

#include <string>
#include <system_error>

#if defined(_WIN32)
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace spoke::core {

#if defined(_WIN32)

MappedFile map_file(const char* path) {
  const auto check = [](bool succeeded) {
    if (!succeeded) {
      throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
    }
  };
  std::wstring wide(MultiByteToWideChar(CP_UTF8, 0, path, -1, nullptr, 0), L'\0');
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide.data(), static_cast<int>(wide.size()));
  const HANDLE opened = CreateFileW(wide.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                    nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  check(opened != INVALID_HANDLE_VALUE);
  const std::shared_ptr<void> file(opened, CloseHandle);
  LARGE_INTEGER size;
  check(GetFileSizeEx(opened, &size));
  if (size.QuadPart == 0) {
    return {};
  }
  const HANDLE created = CreateFileMappingW(opened, nullptr, PAGE_READONLY, 0, 0, nullptr);
  check(created != nullptr);
  const std::shared_ptr<void> mapping(created, CloseHandle);
  const void* data = MapViewOfFile(created, FILE_MAP_READ, 0, 0, 0);
  check(data != nullptr);
  return {{static_cast<const char*>(data), static_cast<size_t>(size.QuadPart)},
          {data, UnmapViewOfFile}};
}

#else

MappedFile map_file(const char* path) {
  const auto check = [](bool succeeded) {
    if (!succeeded) {
      throw std::system_error(errno, std::generic_category());
    }
  };
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  check(file >= 0);
  const std::shared_ptr<void> closer(nullptr, [file](void*) { close(file); });
  struct stat status;
  check(fstat(file, &status) == 0);
  const size_t size = status.st_size;
  if (size == 0 || S_ISDIR(status.st_mode)) {
    return {};
  }
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  check(data != MAP_FAILED);
  return {{static_cast<const char*>(data), size},
          {data, [size](void* mapped) { munmap(mapped, size); }}};
}

#endif

}  // namespace spoke::core
