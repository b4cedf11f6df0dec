// CRLF inside the values of a file whose lines end in CRLF.
//
// Windows tools and text-mode transfers turn every LF into CRLF, in values too. Other tools end only the rows
// that way. The two files look alike, so such a value is read only when the user says which it is.
#pragma once

#include <cstddef>
#include <string_view>

namespace redoflow {

// False when a bare LF shows that none was converted, or when CRLF stands only between a statement's words.
bool may_have_converted_value(std::string_view sql);

// Gives the new size.
std::size_t turn_crlf_into_lf(char* text, std::size_t size);

inline constexpr std::string_view converted_value_refusal =
    "a value holds CRLF, and so does the end of each line, so a tool may have turned the value's LF into "
    "CRLF. "
    "Cure: give --crlf-in-values lf if it did, as SQL*Plus on Windows does, or --crlf-in-values keep if it "
    "did "
    "not; or export as JSON.";

}  // namespace redoflow
