// A set of rows of one file.
#pragma once

#include <roaring/roaring.hh>
#include <string>
#include <string_view>

// Older releases of the library have no namespace.
namespace roaring {}

namespace redoflow::lake {

namespace roaring_names {
using namespace ::roaring;
using bitmap = Roaring;
}  // namespace roaring_names
using roaring_names::bitmap;

// In the format that all Roaring libraries share.
inline std::string bytes_of(bitmap rows) {
  rows.runOptimize();
  std::string bytes(rows.getSizeInBytes(), 0);
  rows.write(bytes.data());
  return bytes;
}

// Throws std::runtime_error.
inline bitmap bitmap_of(std::string_view bytes) { return bitmap::readSafe(bytes.data(), bytes.size()); }

inline std::int64_t size_of(const bitmap& rows) { return static_cast<std::int64_t>(rows.cardinality()); }

}  // namespace redoflow::lake
