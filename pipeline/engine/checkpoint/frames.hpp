// The files of a state folder are made of frames: a length, the bytes, and a checksum.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "pipeline/base/file_system.hpp"

namespace redoflow {

// Each gives the offset after the frame. The checksum covers the offset too, so a frame is valid only in its
// own place.
std::uint64_t write_frame(stored_file& file, std::uint64_t offset, std::string_view bytes);
// The frame must end by `end`. Throws damaged_state.
std::uint64_t read_frame(stored_file& file, std::uint64_t offset, std::uint64_t end, std::string& bytes);

}  // namespace redoflow
