#include "pipeline/engine/checkpoint/frames.hpp"

#include <bit>
#include <cstring>

#include "pipeline/base/archive.hpp"

namespace redoflow {
namespace {

static_assert(std::endian::native == std::endian::little);

struct frame_header {
  std::uint64_t size;
  std::uint64_t checksum;
};

}  // namespace

std::uint64_t write_frame(stored_file& file, std::uint64_t offset, std::string_view bytes) {
  const frame_header header = {bytes.size(), checksum_of(bytes, offset)};
  file.write_at(offset, {reinterpret_cast<const char*>(&header), sizeof header});
  file.write_at(offset + sizeof header, bytes);
  return offset + sizeof header + bytes.size();
}

std::uint64_t read_frame(stored_file& file, std::uint64_t offset, std::uint64_t end, std::string& bytes) {
  frame_header header = {};
  const std::uint64_t start = offset + sizeof header;
  if (start > end || end > file.size() ||
      file.read_at(offset, reinterpret_cast<char*>(&header), sizeof header) != sizeof header ||
      header.size > end - start) {
    throw damaged_state("it is cut short");
  }
  bytes.resize(header.size);
  if (file.read_at(start, bytes.data(), bytes.size()) != bytes.size() ||
      checksum_of(bytes, offset) != header.checksum) {
    throw damaged_state("a checksum does not match");
  }
  return start + header.size;
}

}  // namespace redoflow
