// Strings and hex, from their SQL spelling. Each throws value_error.
#pragma once

#include <string_view>

#include "parser/values/scratch.hpp"

namespace redoflow {

// These take what stands between the quotes.
std::string_view undouble_quotes(std::string_view payload, scratch& room);
std::string_view read_unistr(std::string_view payload, scratch& room);
std::string_view lower_case_hex(std::string_view payload, scratch& room);
std::string_view hex_to_bytes(std::string_view payload, scratch& room);

// One or more quoted and UNISTR parts joined by ||, as the grammar has matched them.
std::string_view join_parts(std::string_view parts, scratch& room);

std::string_view bytes_to_hex(std::string_view bytes, scratch& room);
std::string_view utf16be_to_utf8(std::string_view bytes, scratch& room);

// Removes the first character of `text` and gives it, or a negative number when it is not UTF-8. Surrogates
// are passed on, for the caller to pair or refuse.
int take_code_point(std::string_view& text);

// Checks UTF-8. With `pair_surrogates`, also takes CESU-8.
std::string_view checked_utf8(std::string_view bytes, bool pair_surrogates, scratch& room);

}  // namespace redoflow
