#include "bench/harness/own_answers.hpp"

#include <strings.h>

#include <algorithm>
#include <map>
#include <utility>

#include "bench/harness/files.hpp"

namespace redoflow::harness {
namespace {

using grammar::spelling;
constexpr std::string_view blanks = " \t\r\n";

json refusal(std::string_view expected) {
  return json::object().add("error", "expected " + std::string(expected));
}

std::string undoubled(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '\'' ? 2 : 1) out += text[i];
  return out;
}

bool is_word_character(char character) {
  return std::isalpha(static_cast<unsigned char>(character)) != 0 || character == '_';
}

bool begins_with_word(std::string_view text, std::string_view word) {
  return text.size() >= word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0 &&
         (text.size() == word.size() || !is_word_character(text[word.size()]));
}

std::size_t past_bracket(std::string_view sql, std::size_t at) {
  for (bool quoted = false; at < sql.size() && (quoted || sql[at] != ')'); ++at) quoted ^= sql[at] == '\'';
  return at + 1;
}

// Past the YEAR(2) TO MONTH of an INTERVAL literal.
std::size_t past_units(std::string_view sql, std::size_t at) {
  for (const std::string_view word : {"YEAR", "DAY", "TO", "MONTH", "SECOND"}) {
    const std::size_t next = sql.find_first_not_of(blanks, at);
    if (next == std::string_view::npos || !begins_with_word(sql.substr(next), word)) continue;
    at = next + word.size();
    if (sql.substr(at, 1) == "(") at = past_bracket(sql, at);
  }
  return at;
}

// The grammar points between a call's quotes, where other parsers give the whole call.
json plain_value(std::string_view sql, const grammar::item& value) {
  if (value.form == spelling::null) return {};
  const std::string_view inside = sql.substr(value.offset, value.size);
  if (!has_quoted_payload(value.form)) return inside;

  std::size_t last = sql.find_last_not_of(blanks, value.offset - 2);
  const bool bracketed = sql[last] == '(';
  if (bracketed) last = sql.find_last_not_of(blanks, last - 1);
  std::size_t begin = last + 1;
  while (is_word_character(sql[begin - 1])) --begin;
  if (value.form == spelling::quoted && !begins_with_word(sql.substr(begin), "XMLType")) {
    return undoubled(inside);
  }
  const std::size_t past_quote = value.offset + value.size + 1;
  return sql.substr(begin, (bracketed ? past_bracket(sql, past_quote) : past_units(sql, past_quote)) - begin);
}

json plain_image(const grammar::dml_statement& read, std::string_view sql,
                 std::span<const grammar::item> where, std::span<const grammar::item> assigned) {
  std::vector<const grammar::item*> latest(read.table->quoted_columns.size());
  for (const auto list : {where, assigned}) {
    for (const grammar::item& value : list) latest[value.column] = &value;
  }
  json image = json::object();
  for (const auto list : {where, assigned}) {
    for (const grammar::item& value : list) {
      const grammar::item* shown = std::exchange(latest[value.column], nullptr);
      if (shown != nullptr) image.add(read.table->column_name(value.column), plain_value(sql, *shown));
    }
  }
  return image;
}

json typed_image(const record& change, std::span<const field> fields) {
  json image = json::object();
  for (const field& value : fields) {
    const std::string& name = change.column_of(value).name;
    switch (value.kind) {
      case value_kind::unavailable: break;
      case value_kind::null: image.add(name, {}); break;
      case value_kind::decimal:
      case value_kind::binary_float:
        image.add(name, json(json::type::number, std::string(value.text())));
        break;
      case value_kind::boolean: image.add(name, json(json::type::boolean, std::string(value.text()))); break;
      default: image.add(name, value.text());
    }
  }
  return image;
}

json answer_of(bool is_insert, bool is_delete, json before, json after) {
  json answer = json::object();
  answer.add("op", is_insert ? "insert" : is_delete ? "delete" : "update");
  if (!is_insert) answer.add("before", std::move(before));
  if (!is_delete) answer.add("after", std::move(after));
  return answer;
}

constexpr std::string_view a_change = "an insert, an update or a delete";

}  // namespace

json plain_answer(grammar::dml_reader& reader, std::string_view sql) {
  using grammar::verb;
  if (const auto error = reader.read(sql)) return refusal(error->expected);
  const grammar::dml_statement& read = reader.result();
  if (read.action == verb::lock || read.action == verb::locator) return refusal(a_change);
  return answer_of(read.action == verb::insert, read.action == verb::remove,
                   plain_image(read, sql, read.where, {}), plain_image(read, sql, read.where, read.assigned));
}

json typed_answer(parser& typer, std::string_view sql) {
  record change;
  if (const auto failure = typer.parse(sql, change)) return refusal(failure->expected);
  if (change.op == operation::select_for_update) return refusal(a_change);
  return answer_of(change.op == operation::insert, change.op == operation::remove,
                   typed_image(change, change.before), typed_image(change, change.after));
}

dictionary read_dictionary(const std::string& path) {
  std::map<std::pair<std::string, std::string>, std::vector<column>> tables;
  for_each_row(path, [&](const json& row) {
    column described = make_column(row["COLUMN_NAME"].text(), row["DATA_TYPE"].text());
    if (!row["DATA_PRECISION"].is_null())
      described.precision = static_cast<int>(row["DATA_PRECISION"].number());
    if (!row["DATA_SCALE"].is_null()) described.scale = static_cast<int>(row["DATA_SCALE"].number());
    tables[{row["OWNER"].text(), row["TABLE_NAME"].text()}].push_back(std::move(described));
  });
  dictionary result;
  for (auto& [name, columns] : tables) {
    result.put({.name = {.schema = name.first, .name = name.second}, .columns = std::move(columns)});
  }
  return result;
}

}  // namespace redoflow::harness
