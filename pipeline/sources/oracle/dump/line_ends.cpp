#include "pipeline/sources/oracle/dump/line_ends.hpp"

#include "pipeline/sources/oracle/redo/row_kinds.hpp"

namespace redoflow {

bool may_have_converted_value(std::string_view sql) {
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

std::size_t turn_crlf_into_lf(char* text, std::size_t size) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < size; ++i) {
    if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n') text[kept++] = text[i];
  }
  return kept;
}

}  // namespace redoflow
