#include "pipeline/source/tool_lines.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string>

#include "grammar/scan/characters.hpp"
#include "pipeline/errors.hpp"

namespace redoflow {
namespace {

std::string_view first_line(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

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

bool is_chatter(std::string_view line) {
  static const RE2 chatter(
      R"((SQL>|SQL\*Plus:|SQLcl:|Copyright \(c\)|Last Successful login|Connected|Disconnected from|Oracle Database ).*)"
      R"(|Version \d[\d.]*|With the .*options?|and Real Application Testing options|Elapsed: [\d:.,]+|sep=.)"
      R"(|(no|\d+) rows? selected\.?|PL/SQL procedure successfully completed\.|(Session|System) altered\.|Commit complete\.)"
      // A row count in another language, which may end in an ideographic full stop.
      R"(|[^\d"'{}]{0,40}\d[\d,.]* ?[^\d"'{},;]{2,40}(\.|\xe3\x80\x82))"
      // A further line of an echoed statement.
      R"(|\d{1,3}\*? ( |\*)\s*\S.*)",
      RE2::Latin1);
  line = bare_line(line);
  return line.empty() || RE2::FullMatch(piece(line), chatter);
}

bool is_underline(std::string_view line) {
  line = bare_line(line);
  return line.size() >= 3 && line.find_first_not_of("-_ \t") == std::string_view::npos;
}

void refuse_error_line(std::string_view text, std::uint64_t line) {
  static const RE2 starts_error(
      R"(^[^"'{]*\b(ORA|SP2|TNS)-\d{4,5}|^"(ORA|SP2|TNS)-\d{4,5}|^(SQL> )*ERROR( at line \d+)?:[,;\s]*$|^Error (report -|starting at line))",
      RE2::Latin1);
  static const RE2 code(R"(((?:ORA|SP2|TNS)-\d{4,5}))", RE2::Latin1);
  if (!RE2::PartialMatch(piece(bare_line(first_line(text))), starts_error)) return;
  // Only the code, since Oracle's message may quote a value.
  std::string name = "an error";
  RE2::PartialMatch(piece(text.substr(0, 2048)), code, &name);
  throw input_error(
      fmt::format("the export reports {}, so it is incomplete. Cure: fix that error and export again.", name),
      line);
}

void check_line_outside_json(std::string_view text, std::uint64_t line) {
  refuse_error_line(text, line);
  const std::string_view bare = bare_line(first_line(text));
  if (is_chatter(bare) || is_underline(bare) || scan::starts_with_any_case(bare, "JSON_OBJECT(")) return;
  throw input_error(
      "expected a JSON object. Cure: if SQL*Plus wrapped the lines, export as `redoflow sql dump` shows.",
      line);
}

}  // namespace redoflow
