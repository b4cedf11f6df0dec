// CRLF inside the values of a file whose lines end in CRLF.
//
// Windows tools and text-mode transfers turn every LF into CRLF, in values too. Other tools end only the rows
// that way. The two files look alike, so such a value is read only when the user says which it is.
#pragma once

#include <cstddef>
#include <string_view>

#include "pipeline/sources/oracle/redo/dump_columns.hpp"

namespace redoflow {

// False when a bare LF shows that none was converted, or when CRLF stands only between a statement's words.
inline bool may_have_converted_value(std::string_view sql) {
  if (sql.find('\n') == std::string_view::npos) return false;
  bool is_in_literal = false;
  bool has_crlf_in_literal = false;
  for (std::size_t i = 0; i < sql.size(); ++i) {
    if (sql[i] == '\'') is_in_literal = !is_in_literal;
    if (sql[i] != '\n') continue;
    if (i == 0 || sql[i - 1] != '\r') return false;
    has_crlf_in_literal = has_crlf_in_literal || is_in_literal;
  }
  // The quotes say nothing in a piece of a statement or of a document, nor where they are not doubled.
  const row_kind kind = classify_row(unknown_code, sql, {}, {});
  const bool has_sound_quotes = kind != row_kind::unrecognised && kind != row_kind::extended_piece;
  return has_crlf_in_literal || !has_sound_quotes || (is_in_literal && kind != row_kind::ddl);
}

}  // namespace redoflow
