// The deleted rows of one data file, in the bytes that Iceberg 3 and Delta share.
#pragma once

#include <string>
#include <string_view>

#include "pipeline/sinks/lake/data/bitmap.hpp"

namespace redoflow::lake {

// Around a vector in a file: its size before, and its checksum after.
inline constexpr std::size_t vector_frame_size = 8;

std::string framed_vector(const bitmap& rows);
// These throw std::out_of_range for bytes that are no such vector.
bitmap read_vector(std::string_view bytes);
bitmap read_framed_vector(std::string_view bytes);

}  // namespace redoflow::lake
