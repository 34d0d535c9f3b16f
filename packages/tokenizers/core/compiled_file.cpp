#include "compiled_file.hpp"

#include <string>

#include "hash.hpp"

namespace spoke::core {
namespace {

constexpr std::string_view kMagic = "SPOKETOK";
constexpr uint64_t kFormatVersion = 1;

struct Header {
  uint64_t magic;
  uint64_t version;
  // These two describe what follows the header.
  uint64_t size;
  uint64_t checksum;
};

}  // namespace

CompiledFile read_compiled(std::string_view content) {
  require(content.starts_with(kMagic), "it is not a compiled tokenizer");
  require(content.size() >= sizeof(Header), "it is truncated");
  const Header header = load<Header>(content.data());
  if (header.version != kFormatVersion) {
    throw std::invalid_argument("it has format version " + std::to_string(header.version) +
                                ", and this library reads version " +
                                std::to_string(kFormatVersion));
  }
  content.remove_prefix(sizeof header);
  require(content.size() >= header.size, "it is truncated");
  require(checksum(content) == header.checksum, "it is damaged: its checksum does not match");
  FieldReader fields(content);
  return {fields.bytes(), fields.bytes(), fields.bytes(), fields.bytes()};
}

Buffer<char> write_compiled(const CompiledFile& parts) {
  Buffer<char> content(sizeof(Header), 0);
  for (const auto part : {parts.description, parts.model, parts.tables, parts.pipeline}) {
    append_field(content, part);
  }
  const std::string_view body = view(content).substr(sizeof(Header));
  const Header header = {load<uint64_t>(kMagic.data()), kFormatVersion, body.size(),
                         checksum(body)};
  std::memcpy(content.data(), &header, sizeof header);
  return content;
}

}  // namespace spoke::core
