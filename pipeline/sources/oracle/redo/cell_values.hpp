// Numbers and flags in an export's cells, as tools and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace redoflow {

// Takes 7100, 7100.0 and 7,100. Gives nothing for any other text, such as 7.1E+3.
std::optional<std::uint64_t> read_whole_number(std::string_view text);

// Takes 1, Y, YES and TRUE and their opposites, in any case.
std::optional<bool> read_flag(std::string_view text);

}  // namespace redoflow
