#pragma once

#include <cstddef>
#include <cstring>

#include "pipeline/base/byte_buffer.hpp"

namespace redoflow {

// Appends again the members of a JSON object that stand in `out` from `begin` to `end`, and a comma.
inline void repeat_members(byte_buffer& out, std::size_t begin, std::size_t end) {
  const std::size_t size = end - begin;
  if (size == 0) return;
  char* at = out.room(size);
  std::memcpy(at, out.data() + begin, size);
  at[size - 1] = ',';  // The last one has become the closing brace.
  out.keep(at + size);
}

}  // namespace redoflow
