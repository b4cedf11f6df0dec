#include "pipeline/source/tool_lines.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "grammar/scan/characters.hpp"
#include "grammar/statement_split.hpp"
#include "pipeline/errors.hpp"

namespace redoflow {
namespace {

// The patterns go by bytes, since a message may be in another character set than the data.
bool has_match(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

bool is_known_message(std::string_view line) {
  static const RE2 known(
      R"(^((SQL>|SQL\*Plus:|SQLcl:|Copyright \(c\)|Last Successful login|Connected to|Disconnected from|Oracle Database ).*)"
      R"(|Version \d[\d.]*|With the .*options?|and Real Application Testing options|Elapsed: [\d:.,]+|sep=.)"
      R"(|(no|\d[\d,]*) rows? selected\.?|PL/SQL procedure successfully completed\.|(Session|System) altered\.)"
      R"(|Commit complete\.|Connected\.|No errors\.)$)",
      RE2::Latin1);
  return line.empty() || has_match(line, known);
}

bool ends_sentence(std::string_view line) { return line.ends_with('.') || line.ends_with("。"); }

bool looks_like_sql(std::string_view line) {
  static const RE2 sql(
      R"((?i)^(insert|update|delete|select|set|from|and|or|add|modify|commit|rollback|create|alter|drop|truncate)"
      R"(|rename|comment|grant|revoke|declare|begin|xml)\b|\b(into|where|values|table)\b)",
      RE2::Latin1);
  // A full stop makes it a message, as in "Table created.", unless it may be inside a literal.
  return (!ends_sentence(line) || line.find('\'') != std::string_view::npos) && has_match(line, sql);
}

// With `is_row_plain_to_see`, any capitalised words will do. Otherwise they might be a mistyped statement.
bool is_prose(std::string_view line, bool is_row_plain_to_see) {
  static const RE2 part_of_row(R"(["{}=\x00-\x08\x0a-\x1f]|\('|'\)|;$|^[\[\]]|^\d+[-/.]\w+[-/.]\d)",
                               RE2::Latin1);
  static const RE2 words(R"([a-z].* |[ :].*[a-z]|[a-z](\.$|:)|[\x80-\xff])", RE2::Latin1);
  static const RE2 capitalised(R"(^[A-Z\x80-\xff]|^\d[\d,.]* ?[^\d,.])", RE2::Latin1);
  static const RE2 sign_of_tool(R"(^\d|:|[\x80-\xff]|Oracle|\d\.\d+\.\d)", RE2::Latin1);
  if (has_match(line, part_of_row) || !has_match(line, words) || looks_like_sql(line)) return false;
  return ends_sentence(line) || says_no_rows(line) ||
         (has_match(line, capitalised) && (is_row_plain_to_see || has_match(line, sign_of_tool)));
}

bool speaks_of_failure(std::string_view line) {
  static const RE2 failure(
      R"((?i)(ORA|SP2|TNS|PLS)-\d{4}|exception|fehler|\b(errors?|erreurs?|errore|erro|fout|fe[ij]?l|virhe|chyba|hiba)"
      R"(|eroare|hata|failed|failure|fatal|killed|aborted|cancell?ed|interrupted|timed out|timeout|socket)\b)"
      "|ОШИБК|шибк|错误|錯誤|エラー|오류|BŁĄD|łąd|ΣΦΑΛΜΑ|φάλμα",
      RE2::Latin1);
  return has_match(line, failure);
}

// A further line of an echoed statement, which SQL*Plus numbers.
bool continues_echo(std::string_view line) {
  static const RE2 numbered(R"(^\d{1,3}( |\*) \s*\S)", RE2::Latin1);
  return has_match(line, numbered);
}

line_kind kind_of_words(std::string_view line, bool is_row_plain_to_see) {
  if (reports_oracle_error(line)) return line_kind::error;
  // Blocks are cut by the count of quotes, which an odd one would upset.
  if (std::count(line.begin(), line.end(), '"') % 2 != 0) return line_kind::data;
  if (is_known_message(line)) return line_kind::known_message;
  if (continues_echo(line)) return line_kind::prose;
  const bool has_shape = is_prose(line, is_row_plain_to_see);
  if ((has_shape || line.ends_with(':')) && speaks_of_failure(line)) return line_kind::error;
  return has_shape ? line_kind::prose : line_kind::data;
}

std::size_t count_fields(std::string_view line, char separator) {
  std::size_t fields = 1;
  bool is_quoted = false;
  for (const char c : line) {
    is_quoted = is_quoted != (c == '"');
    if (c == separator && !is_quoted) ++fields;
  }
  return fields;
}

// Whether its commas are those of a sentence or a number: "With the Partitioning, OLAP", "1,204 Zeilen".
bool has_commas_of_prose(std::string_view line) {
  static const RE2 commas(R"(^([^,]*[^,\d] [^,]*(, [^,]+)+|\d{1,3}(,\d{3})+ [^,]+|[^,\d]+:[\d: ]+,\d+)$)",
                          RE2::Latin1);
  return has_match(line, commas);
}

line_kind kind_of_csv_line(std::string_view line, const file_layout& layout) {
  if (layout.column_of_field.size() == 1) return kind_of_words(line, false);
  const std::size_t fields = count_fields(line, layout.separator);
  // A spreadsheet pads a message to the width of a row, and may quote it.
  const std::size_t padded_size = line.size();
  const std::string empty_field = {layout.separator, '"', '"'};
  while (line.ends_with(layout.separator) || line.ends_with(empty_field))
    line.remove_suffix(line.ends_with('"') ? empty_field.size() : 1);
  if (count_fields(line, layout.separator) == 1) {
    if (line.size() < padded_size && line.size() > 1 && line.starts_with('"') && line.ends_with('"'))
      line = line.substr(1, line.size() - 2);
    return kind_of_words(line, true);
  }
  if (fields >= layout.column_of_field.size() && !line.starts_with("SQL> select")) return line_kind::data;
  const line_kind kind = kind_of_words(line, true);
  const bool may_be_cut_row = kind == line_kind::prose && !continues_echo(line) &&
                              !(layout.separator == ',' && has_commas_of_prose(line));
  return may_be_cut_row ? line_kind::data : kind;
}

line_kind kind_of_script_line(std::string_view line) {
  if (reports_oracle_error(line) && !looks_like_sql(line) && !line.starts_with("--")) return line_kind::error;
  if (!grammar::first_statement(line, true)) return line_kind::known_message;
  if (prompts_size(line) > 0 || (looks_like_sql(line) && !continues_echo(line))) return line_kind::data;
  return kind_of_words(line, false);
}

}  // namespace

line_kind kind_of_line(std::string_view line, const file_layout& layout) {
  line = bare_line(line);
  if (line.empty()) return line_kind::known_message;
  const std::string_view unprompted = bare_line(line.substr(prompts_size(line)));
  if (layout.form == syntax::csv && (unprompted == layout.header || unprompted == layout.bare_header))
    return line_kind::header;
  if (is_too_long_for_message(line, layout)) return line_kind::data;
  if (layout.form == syntax::csv) return kind_of_csv_line(line, layout);
  if (layout.form == syntax::statements) return kind_of_script_line(line);
  if (unprompted.starts_with('{') || unprompted.starts_with('[')) return line_kind::data;
  if (scan::starts_with_any_case(unprompted, "JSON_OBJECT(")) return line_kind::header;
  return is_underline(line) ? line_kind::known_message : kind_of_words(line, false);
}

bool is_too_long_for_message(std::string_view line, const file_layout& layout) {
  constexpr std::size_t message_bytes_max = 3000;
  const std::string padding = {' ', '\t', '\r', '\n', '"', '-', layout.separator};
  const std::size_t first = line.find_first_not_of(padding);
  return first != std::string_view::npos && line.find_last_not_of(padding) - first > message_bytes_max;
}

message_lines::message_lines(std::string_view text, const file_layout& layout, bool at_end) {
  for (; size < text.size(); ++count) {
    const std::size_t line_end = text.find(layout.line_end, size);
    if (line_end == std::string_view::npos && !at_end) return;
    const line_kind kind = kind_of_line(text.substr(0, line_end).substr(size), layout);
    if (!is_message(kind)) {
      next = kind;
      return;
    }
    if (kind == line_kind::prose) prose_offset = std::min(prose_offset, size);
    size = line_end == std::string_view::npos ? text.size() : line_end + 1;
  }
}

std::string_view bare_line(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  while (line.ends_with('\x1a')) line.remove_suffix(1);  // The end-of-file mark of DOS tools.
  return scan::trim(line);
}

std::size_t prompts_size(std::string_view line) {
  std::size_t size = 0;
  while (line.substr(size).starts_with("SQL> ")) size += 5;
  return size;
}

bool says_no_rows(std::string_view line) {
  static const RE2 no_rows(
      R"((?i)\b(no rows|keine zeilen|aucune ligne|ninguna fila|no hay filas|cap fila|nessuna riga|nenhuma linha)"
      R"(|o h.{1,2} linhas|o foram sele\w+ linhas|geen rijen|inga rader|ingen (rader|r.{1,2}kker)|ei valittu|nie wybrano)"
      R"(|nebyly vybr|neboli vybr|nincsenek kij|nu exist.{1,2} r|sat.{1,2}r se.{1,2}ilmedi))"
      "|не выбран|未选定行|未选择任何行|未選取|沒有任何資料列|選択されませんでした|選択されていません"
      "|선택된 (레코드가|행이?) 없|εν επιλέχ",
      RE2::Latin1);
  return has_match(line, no_rows);
}

bool is_underline(std::string_view line) {
  line = bare_line(line);
  return line.size() >= 3 && line.find_first_not_of("-_ \t") == std::string_view::npos;
}

bool reports_oracle_error(std::string_view line) {
  static const RE2 error(
      R"(^[^"'{]*\b(ORA|SP2|TNS)-\d{4,5}|^"(ORA|SP2|TNS)-\d{4,5}|^(SQL> )*ERROR( at line \d+)?:[,;\s]*$|^Error (report -|starting at line))",
      RE2::Latin1);
  return has_match(bare_line(line), error);
}

void refuse_export_error(std::string_view text, std::uint64_t line) {
  static const RE2 code(R"(((?:ORA|SP2|TNS)-\d{4,5}))", RE2::Latin1);
  // Only the code, since Oracle's message may quote a value.
  std::string name = "an error";
  RE2::PartialMatch({text.data(), std::min<std::size_t>(text.size(), 2048)}, code, &name);
  throw input_error(
      fmt::format("the export reports {}, so it is incomplete. Cure: fix that error and export again.", name),
      line);
}

void refuse_prose(std::uint64_t line) {
  throw input_error(
      "this line stands between rows but is no row, so a row may be damaged or missing. Cure: if it is only "
      "a "
      "message, delete it or give each export as a file of its own; otherwise export again.",
      line);
}

}  // namespace redoflow
