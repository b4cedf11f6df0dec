// One row of CSV, and the lines between rows.
#include <fmt/format.h>

#include "grammar/scan/characters.hpp"
#include "pipeline/source/cell_reader.hpp"
#include "pipeline/source/tool_lines.hpp"

namespace redoflow {
namespace {

enum class row_fault { none, unclosed_quote, stray_quote, field_count };

struct scanned_row {
  row_fault fault = row_fault::none;
  const char* end = nullptr;  // Past the line end.
  std::size_t fields = 0;
  std::uint64_t inner_lines = 0;
  std::size_t values = 0;  // Fields that are not empty.
};

// What grid tools write for NULL. The word NULL itself could be the last piece of a statement.
bool is_null_mark(std::string_view text) { return text == "(null)" || text == "[NULL]"; }

scanned_row scan_row(std::string_view text, const file_layout& layout, const scan::kernel& kernel, cells& out,
                     char* long_text, char* scratch) {
  scanned_row row;
  const char* in = text.data();
  const char* const in_end = in + text.size();
  const char separator = layout.column_of_field.size() > 1 ? layout.separator : layout.line_end;
  const auto ends_field = [&](const char* at) {
    return at == in_end || *at == separator || *at == layout.line_end;
  };
  const auto skip_spaces = [&](const char* at) {
    while (!ends_field(at) && (*at == ' ' || *at == '\r')) ++at;
    return at;
  };
  for (out.present = 0;; ++in) {
    const bool is_extra = row.fields >= layout.column_of_field.size();
    const int column = is_extra ? vocabulary::no_column : layout.column_of_field[row.fields];
    std::string_view value;
    if (const char* first = skip_spaces(in); first != in_end && *first == '"') {
      char* const target = column == 0 ? long_text : scratch;
      const scan::unescaped_text field = kernel.unescape_csv(first + 1, in_end, target);
      if (field.in_end == nullptr) return {row_fault::unclosed_quote};
      value = {target, static_cast<std::size_t>(field.out_end - target)};
      if (column > 0) scratch = field.out_end;
      row.inner_lines += field.line_feeds;
      in = skip_spaces(field.in_end);
    } else {
      const char* const begin = in;
      while (!ends_field(in) && *in != '"') ++in;
      value = {begin, static_cast<std::size_t>(in - begin)};
      if (value.ends_with('\r') && (in == in_end || *in == '\n')) value.remove_suffix(1);
      if (column != 0) value = scan::trim(value);
      if (value.size() == 6 ? is_null_mark(value)
                            : column > 0 && (value == "NULL" || value == "null" || value == "\\N"))
        value = {};
      if (column == 0) value = {long_text, value.copy(long_text, value.size())};
    }
    if (!ends_field(in)) return {row_fault::stray_quote};
    if (column != vocabulary::no_column) {
      out.values[column] = value;
      out.present |= column_set{1} << column;
    }
    row.values += value.empty() ? 0 : 1;
    if (!is_extra || !value.empty()) ++row.fields;  // Spreadsheets add empty fields at the end.
    if (in == in_end || *in == layout.line_end) break;
  }
  row.end = in == in_end ? in : in + 1;
  if (row.fields != layout.column_of_field.size()) row.fault = row_fault::field_count;
  return row;
}

[[noreturn]] void refuse_row(const scanned_row& row, bool is_last_line, const file_layout& layout,
                             std::uint64_t line) {
  if (row.fault == row_fault::stray_quote) {
    throw input_error(
        "a field has a '\"' that is not doubled inside quotes, so its end cannot be told. Cure: export with "
        "quoting on, as `redoflow sql dump` does.",
        line);
  }
  if (row.fault == row_fault::unclosed_quote ||
      (is_last_line && row.fields < layout.column_of_field.size())) {
    throw input_error(
        "the input ends inside a row, or a quote is never closed. Cure: copy or export it again.", line);
  }
  throw input_error(
      fmt::format("the row has {} fields, but the header has {}. Cure: export with quoting on, and give "
                  "each export as a file of its own.",
                  row.fields, layout.column_of_field.size()),
      line);
}

}  // namespace

bool read_csv_row(block_position& at, const file_layout& layout, const scan::kernel& kernel, cells& out,
                  char* long_text) {
  const bool single_column = layout.column_of_field.size() == 1;
  while (!at.rest.empty()) {
    out.line = ++at.lines;
    const scanned_row row = scan_row(at.rest, layout, kernel, out, long_text, at.scratch.data());
    // A spreadsheet pads a message to the width of a row.
    const bool is_padded = row.fault == row_fault::none && row.values == 1 && !single_column &&
                           layout.column_of_field.front() != 0 && !at.rest.starts_with(layout.separator);
    const bool may_be_message = (single_column && !at.rest.starts_with('"')) || is_padded ||
                                at.rest.starts_with(layout.header) ||
                                at.rest.starts_with(layout.bare_header) || at.rest.starts_with('\xef');
    const auto take_row = [&] {
      at.rest.remove_prefix(row.end - at.rest.data());
      at.lines += row.inner_lines;
      return row.values > 0;
    };
    if (row.fault == row_fault::none && !may_be_message) {
      if (take_row()) return true;
      continue;
    }

    const std::size_t size = at.rest.find(layout.line_end);
    const std::string_view whole_line = at.rest.substr(0, size);
    std::string_view line = bare_line(whole_line);
    const bool is_header = line == layout.header || line == layout.bare_header;
    while (!single_column && line.ends_with(layout.separator)) line.remove_suffix(1);
    if (is_padded && line.size() > 1 && line.starts_with('"') && line.ends_with('"'))
      line = line.substr(1, line.size() - 2);
    refuse_error_line(at.rest, out.line);
    if (is_underline(line)) throw input_error(std::string(spool_refusal), out.line);
    // A message may have a separator in it, but then it does not start with a number, as a damaged row would.
    const bool has_separator = !single_column && line.find(layout.separator) != std::string_view::npos;
    const bool is_known = is_chatter(line) && !(has_separator && scan::is_digit(whole_line.front()));
    if (!is_header && !is_known) {
      if (row.fault == row_fault::none && !(is_padded && line.find(' ') != std::string_view::npos)) {
        if (take_row()) return true;
        continue;
      }
      const bool is_prose = (is_padded || !has_separator) && size != std::string_view::npos &&
                            line.find(' ') != std::string_view::npos &&
                            line.find_first_of("\"'") == std::string_view::npos;
      if (!is_prose) refuse_row(row, size == std::string_view::npos, layout, out.line);
      if (at.skipped_line == 0) at.skipped_line = out.line;
    }
    at.rest.remove_prefix(std::min(at.rest.size(), whole_line.size() + 1));
  }
  return false;
}

}  // namespace redoflow
