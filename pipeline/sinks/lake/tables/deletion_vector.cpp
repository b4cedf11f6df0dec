#include "pipeline/sinks/lake/tables/deletion_vector.hpp"

#include <zlib.h>

#include <stdexcept>

namespace redoflow::lake {
namespace {

// The magic number, and then that there is one bitmap, for the rows below 2^32.
constexpr std::string_view vector_start("\xD1\xD3\x39\x64\1\0\0\0\0\0\0\0\0\0\0\0", 16);

std::string four_bytes(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string in_frame(std::string_view vector) {
  return four_bytes(vector.size()) + std::string(vector) +
         four_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(vector.data()), vector.size()));
}

}  // namespace

std::string framed_vector(const bitmap& rows) { return in_frame(std::string(vector_start) + bytes_of(rows)); }

bitmap read_vector(std::string_view bytes) {
  if (bytes.starts_with(vector_start)) return bitmap_of(bytes.substr(vector_start.size()));
  if (bytes.substr(4) == std::string(8, 0)) return {};
  throw std::out_of_range("not a deletion vector");
}

bitmap read_framed_vector(std::string_view bytes) {
  const std::string_view vector = bytes.substr(4, bytes.size() - vector_frame_size);
  if (in_frame(vector) != bytes) throw std::out_of_range("not a deletion vector");
  return read_vector(vector);
}

}  // namespace redoflow::lake
