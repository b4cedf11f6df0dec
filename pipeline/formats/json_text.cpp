#include "pipeline/formats/json_text.hpp"

#include "grammar/scan/characters.hpp"

namespace redoflow {
namespace {

template <typename ByteAt>
void append_bytes(std::size_t count, ByteAt byte_at, byte_buffer& out) {
  constexpr char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char* at = out.room(count / 3 * 4 + 6);
  *at++ = '"';
  for (std::size_t i = 0; i < count; i += 3) {
    const bool has_second = i + 1 < count;
    const bool has_third = i + 2 < count;
    const int group =
        byte_at(i) << 16 | (has_second ? byte_at(i + 1) << 8 : 0) | (has_third ? byte_at(i + 2) : 0);
    *at++ = letters[group >> 18];
    *at++ = letters[group >> 12 & 63];
    *at++ = has_second ? letters[group >> 6 & 63] : '=';
    *at++ = has_third ? letters[group & 63] : '=';
  }
  *at++ = '"';
  out.keep(at);
}

}  // namespace

void append_base64(std::span<const std::uint8_t> bytes, byte_buffer& out) {
  const auto byte_at = [bytes](std::size_t i) { return bytes[i]; };
  append_bytes(bytes.size(), byte_at, out);
}

void append_hex_as_base64(std::string_view hex, byte_buffer& out) {
  const auto byte_at = [hex](std::size_t i) {
    return scan::hex_value(hex[2 * i]) << 4 | scan::hex_value(hex[2 * i + 1]);
  };
  append_bytes(hex.size() / 2, byte_at, out);
}

}  // namespace redoflow
