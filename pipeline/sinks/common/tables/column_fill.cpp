#include "pipeline/sinks/common/tables/column_fill.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "grammar/scan/characters.hpp"
#include "parser/ddl/column_types.hpp"
#include "pipeline/model/conversions.hpp"
#include "pipeline/sinks/common/tables/nearest_value.hpp"

namespace redoflow::tabular {
namespace {

// Empty for a form that is not followed here.
std::string interval_call(const std::string& literal) {
  static const RE2 whole(R"(INTERVAL\s*('[^']*')\s*(YEAR|DAY)\b.*\bTO\s+(MONTH|SECOND)\b.*)");
  static const RE2 one_unit(R"(INTERVAL\s*'\+?(-?)(\d{1,9})'\s*([A-Z]+)\s*(?:\(\d\))?)");
  std::string text;
  std::string unit;
  if (RE2::FullMatch(literal, whole, &text, &unit))
    return fmt::format("TO_{}INTERVAL({})", unit == "YEAR" ? "YM" : "DS", text);
  std::int64_t count = 0;
  if (!RE2::FullMatch(literal, one_unit, &text, &count, &unit)) return {};
  const char* sign = text.empty() ? "+" : "-";
  count *= unit == "YEAR" ? 12 : unit == "DAY" ? 86400 : unit == "HOUR" ? 3600 : unit == "MINUTE" ? 60 : 1;
  if (unit == "YEAR" || unit == "MONTH")
    return fmt::format("TO_YMINTERVAL('{}{:02}-{:02}')", sign, count / 12, count % 12);
  return fmt::format("TO_DSINTERVAL('{}{:02} {:02}:{:02}:{:02}')", sign, count / 86400, count / 3600 % 24,
                     count / 60 % 60, count % 60);
}

// As LogMiner would write it: words in upper case, and a number in quotes.
std::string as_in_redo(std::string_view constant, const column& added) {
  static const RE2 q_quoted(R"((?s)[nN]?[qQ]'.(.*).')");
  std::string text(scan::trim(constant));
  if (std::string inner; RE2::FullMatch(text, q_quoted, &inner)) {
    RE2::GlobalReplace(&inner, "'", "''");
    return "'" + inner + "'";
  }
  bool is_quoted = false;
  for (char& c : text) {
    is_quoted = is_quoted != (c == '\'');
    if (!is_quoted) c = scan::to_upper(c);
  }
  const storage kind = form_of(added).kind;
  if (text.starts_with("INTERVAL")) return interval_call(text);
  if (text.starts_with('\'') && text != "''" && kind == storage::bytes) return "HEXTORAW(" + text + ")";
  if (text.starts_with('-') || text.starts_with('+')) std::erase_if(text, [](char c) { return c <= ' '; });
  if (text.starts_with("N'") || text.starts_with('+')) text.erase(0, 1);
  // In a column of another type, a binary float is not the number that it spells.
  if ((kind == storage::float32 && text.ends_with('F')) || (kind == storage::float64 && text.ends_with('D')))
    text.pop_back();
  const std::optional<std::int64_t> whole = to_number<std::int64_t>(text);
  return whole && kind == storage::text ? "'" + std::to_string(*whole) + "'" : text;
}

// The session that ran the DDL had masks, a century and a zone of its own.
bool depends_on_session(const std::string& sql, const column& added) {
  const bool is_call = sql.starts_with("TO_DATE") || sql.starts_with("TO_TIMESTAMP");
  std::string upper = scan::upper_case(sql);
  return (is_call && upper.find("YYYY") == std::string::npos) ||
         added.type == column_type::timestamp_with_local_zone;
}

// Oracle rounds a default to its column. Nothing where that cannot be done again here.
std::optional<std::string> as_stored(const field& value, const column& added) {
  std::string room;
  if (value.kind == value_kind::decimal && added.precision) {
    if (added.type_name == "NUMBER" && added.scale >= 0) {
      const std::string_view text =
          nearest_decimal(value, *added.precision, added.scale.value_or(0), room).text;
      return text.empty() ? std::nullopt : std::optional(std::string(text));
    }
    const decimal_view number(value.text());
    const bool is_float = added.type_name != "NUMBER";  // Its precision counts bits.
    if (!number.fits(is_float ? *added.precision * 3 / 10 : *added.precision,
                     is_float ? number.least_scale() : *added.scale))
      return std::nullopt;
  }
  if (added.type == column_type::binary_float && value.kind == value_kind::binary_float &&
      to_number<double>(fmt::to_string(to_number<float>(value.text()).value_or(0))) !=
          to_number<double>(value.text()))
    return std::nullopt;
  const int nanoseconds = is_time(value) ? to_timestamp(value.text()).nanosecond
                          : value.kind == value_kind::day_second_interval ? value.as_interval().nanoseconds
                                                                          : 0;
  if (fraction_digits(std::abs(nanoseconds), 0) > added.scale.value_or(0) && nanoseconds != 0)
    return std::nullopt;
  return std::string(value.text());
}

}  // namespace

alteration fill_of(const grammar::ddl::clause& adding, const column& added, const parser_options& parsing) {
  if (!adding.has_default && !adding.never_null && !adding.is_computed) return {alteration::kind::added};
  alteration unknown = {alteration::kind::left_unknown};
  const std::string sql = as_in_redo(adding.constant_default, added);
  if (sql == "NULL" || sql == "''") return {alteration::kind::added};
  if (sql.empty() || form_of(added).kind == storage::any || depends_on_session(sql, added)) return unknown;

  table alone = {{"", "", "T"}, {added}};
  alone.columns[0].name = "C";
  dictionary tables;
  tables.put(std::move(alone));
  parser reader({}, tables);
  const std::string statement = R"(insert into "T"("C") values ()" + sql + ");";
  record row;
  if (reader.parse(statement, row) || row.after.size() != 1 || row.has_unavailable) return unknown;
  if (row.after[0].kind == value_kind::null) return {alteration::kind::added};
  std::optional<std::string> value = as_stored(row.after[0], added);
  if (value && declares_char(adding)) {
    const std::optional<padding> width = padding_of(adding, added, parsing);
    if (!width && !scan::is_ascii(*value)) return unknown;
    value->append(width.value_or(padding{static_cast<std::size_t>(adding.type->first_size.value_or(1))})
                      .blanks_for(*value),
                  ' ');
  }
  return value ? alteration{.what = alteration::kind::filled, .value = *value} : unknown;
}

bool declares_char(const grammar::ddl::clause& declaring) {
  constexpr int width_max = 2000;
  column declared;
  if (declaring.type) set_type(declared, *declaring.type);
  if (declared.type_name != "CHAR" && declared.type_name != "NCHAR") return false;
  const int width = declaring.type->first_size.value_or(1);
  return width > 0 && width <= width_max;
}

std::optional<padding> padding_of(const grammar::ddl::clause& declaring, const column& declared,
                                  const parser_options& parsing) {
  const std::size_t width = declaring.type->first_size.value_or(1);
  if (declared.type == column_type::national_text) return padding{width, padding::unit::utf16_units};
  std::string charset = scan::upper_case(parsing.db_charset);
  // A name tells the bits of a character after its region: WE8ISO8859P1, JA16SJIS.
  const std::size_t bits = charset.find_first_of("0123456789");
  const bool is_utf8 = charset.ends_with("UTF8");
  const bool is_single_byte =
      !is_utf8 && bits != std::string::npos && (charset[bits] == '7' || charset[bits] == '8');
  if (declaring.type->counts_characters || is_single_byte) return padding{width, padding::unit::characters};
  return is_utf8 ? std::optional(padding{width}) : std::nullopt;
}

}  // namespace redoflow::tabular
