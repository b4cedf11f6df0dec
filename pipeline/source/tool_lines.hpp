// The lines that SQL*Plus and its like write around the data.
//
// Their English messages are known word for word, and may stand anywhere. A translated one can be told only
// by its shape, which we call prose. Since that is a guess, prose is skipped only where it can hide no row:
// above a header, and at the end of a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "pipeline/source/layout.hpp"

namespace redoflow {

enum class line_kind : std::uint8_t {
  known_message,  // Or a blank line.
  prose,
  error,  // The export is incomplete.
  header,
  data,  // A row, or a part or the wreck of one.
};

constexpr bool is_message(line_kind kind) { return kind <= line_kind::prose; }

line_kind kind_of_line(std::string_view line, const file_layout& layout);

// If this holds for the end of a line, the whole line is no message.
bool is_too_long_for_message(std::string_view line, const file_layout& layout);

// The messages at the start of a text.
struct message_lines {
  // A last line with no line end counts only with `at_end`.
  message_lines(std::string_view text, const file_layout& layout, bool at_end);

  std::size_t size = 0;
  std::uint64_t count = 0;
  std::size_t prose_offset = std::string_view::npos;  // Of the first line of prose.
  line_kind next = line_kind::data;                   // Of the line after them.

  bool has_prose() const { return prose_offset != std::string_view::npos; }
};

// Without blanks and a byte order mark.
std::string_view bare_line(std::string_view line);

// The bytes of "SQL> " at the start, which SQL*Plus leaves there when it reads a script from a pipe.
std::size_t prompts_size(std::string_view line);

// "no rows selected", in the languages of SQL*Plus.
bool says_no_rows(std::string_view line);

// The dashes under a heading.
bool is_underline(std::string_view line);

// Whether the line has an error code of Oracle's, or the words that announce one.
bool reports_oracle_error(std::string_view line);

// Both throw input_error. `text` starts with the line that reports the error.
[[noreturn]] void refuse_export_error(std::string_view text, std::uint64_t line);
[[noreturn]] void refuse_prose(std::uint64_t line);

inline constexpr std::string_view cut_row_refusal =
    "the input ends inside a row, or a quote is never closed. Cure: copy or export it again; with --state, a "
    "file "
    "that is still growing can be read.";

inline constexpr std::string_view spool_refusal =
    "this is a plain SQL*Plus spool, which wraps long values and loses their blanks. Cure: export again with "
    "`set markup csv on`; `redoflow sql dump` and `redoflow sql dictionary` print the scripts.";

}  // namespace redoflow
