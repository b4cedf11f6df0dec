// Numbers, sizes and durations as options spell them. All throw usage_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace redoflow {

std::uint64_t read_number(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);

// "4096", "64K", "256M", "2GiB": units are powers of 1024.
std::uint64_t read_size(std::string_view option, std::string_view text, std::uint64_t least,
                        std::uint64_t most);

// "250ms", "90s", "90", "1h30m", "2d"
std::chrono::milliseconds read_duration(std::string_view option, std::string_view text);

}  // namespace redoflow
