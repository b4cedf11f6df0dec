// The lines that SQL*Plus and its like write around the data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace redoflow {

// Without blanks and a byte order mark.
std::string_view bare_line(std::string_view line);

// The bytes of "SQL> " at the start, which SQL*Plus leaves there when it reads a script from a pipe.
std::size_t prompts_size(std::string_view line);

// Blank, or a banner, prompt, row count or other message that says nothing about the data.
bool is_chatter(std::string_view line);

// The dashes under a heading.
bool is_underline(std::string_view line);

// Throws input_error when the first line of `text` reports an error, which means that the export is
// incomplete.
void refuse_error_line(std::string_view text, std::uint64_t line);

// For what stands between JSON rows. Throws input_error unless the first line of `text` can be skipped.
void check_line_outside_json(std::string_view text, std::uint64_t line);

inline constexpr std::string_view spool_refusal =
    "this is a plain SQL*Plus spool, which wraps long values and loses their blanks. Cure: export again with "
    "`set "
    "markup csv on`; `redoflow sql dump` and `redoflow sql dictionary` print the scripts.";

}  // namespace redoflow
