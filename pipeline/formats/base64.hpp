// Bytes as a JSON string in base64, with its quotes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pipeline/base/byte_buffer.hpp"

namespace redoflow {

void append_base64(std::span<const std::uint8_t> bytes, byte_buffer& out);
void append_hex_as_base64(std::string_view hex, byte_buffer& out);

}  // namespace redoflow
