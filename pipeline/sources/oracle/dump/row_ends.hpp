// Finds where a block of CSV or JSON Lines may end, looking at as few bytes as will do.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "pipeline/sources/oracle/redo/layout.hpp"

namespace redoflow {

// Gives a part of a text that starts with a row. The part is valid until the next call.
using text_fetcher = std::function<std::string_view(std::size_t begin, std::size_t size)>;

// The offset after the last row end in the first `size` bytes, or 0.
std::size_t last_row_end(std::size_t size, const file_layout& layout, const text_fetcher& fetch);

// Moves a row end back over the messages before it, up to the first that is a prompt or not known. Such a
// line thus stays in one block with the lines that decide about it, and no state ever goes past a footer.
std::size_t end_before_prose(std::size_t end, const file_layout& layout, const text_fetcher& fetch);

}  // namespace redoflow
