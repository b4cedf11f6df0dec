#include "pipeline/sources/oracle/redo/dump_columns.hpp"

#include <algorithm>
#include <utility>

#include "parser/values/cursor.hpp"

namespace redoflow {
namespace {
using enum row_kind;

struct known_operation {
  std::int16_t code;
  std::string_view name;
  row_kind kind;
};

constexpr known_operation operations[] = {
    {1, "INSERT", insert},
    {3, "UPDATE", update},
    {2, "DELETE", row_kind::remove},
    {6, "START", start},
    {7, "COMMIT", commit},
    {36, "ROLLBACK", rollback},
    {0, "INTERNAL", internal},
    {1, "DIRECT INSERT", insert},
    {5, "DDL", ddl},
    {10, "LOB_WRITE", lob},
    {9, "SEL_LOB_LOCATOR", lob},
    {11, "LOB_TRIM", lob},
    {29, "LOB_ERASE", lob},
    {28, "LOB_ERASE", lob},
    {25, "SELECT_FOR_UPDATE", lock},
    {27, "REPLICATION MARKER", internal},
    {34, "MISSING_SCN", gap},
    {34, "CORRUPTED_BLOCKS", gap},
    {68, "XML DOC BEGIN", xml_begin},
    {70, "XML DOC WRITE", xml_piece},
    {71, "XML DOC END", value_end},
    {91, "32K_BEGIN", extended_begin},
    {92, "32K_WRITE", extended_piece},
    {93, "32K_END", value_end},
    {255, "UNSUPPORTED", unsupported},
    {snapshot_code, "SNAPSHOT", insert},
};

const known_operation* find_operation(auto test) {
  const auto* found = std::find_if(std::begin(operations), std::end(operations), test);
  return found == std::end(operations) ? nullptr : found;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view first_word(std::string_view sql) {
  cursor in{sql};
  for (in.skip_blanks(); in.rest.starts_with("/*") || in.rest.starts_with("--"); in.skip_blanks()) {
    const std::string_view closing = in.rest.front() == '/' ? "*/" : "\n";
    const std::size_t end = in.rest.find(closing, 2);
    in.rest.remove_prefix(end == std::string_view::npos ? in.rest.size() : end + closing.size());
  }
  return in.take_while([](char c) { return scan::is_letter(c) || c == '_'; });
}

row_kind classify_text(std::string_view sql) {
  constexpr std::pair<std::string_view, row_kind> by_first_word[] = {
      {"insert", insert},      {"update", update},     {"delete", row_kind::remove},
      {"commit", commit},      {"rollback", rollback}, {"set", start},
      {"savepoint", internal}, {"select", lock},       {"Unsupported", unsupported},
      {"DECLARE", lob},        {"buf_c", lob},         {"buf_nc", lob},
      {"buf_b", lob},          {"e_len", lob},         {"dbms_lob", lob},
      {"END", internal},       {"XML", xml_begin},     {"XML_REDO", xml_piece},
      {"create", ddl},         {"alter", ddl},         {"drop", ddl},
      {"truncate", ddl},       {"rename", ddl},        {"flashback", ddl},
      {"comment", ddl},        {"grant", ddl},         {"revoke", ddl},
      {"analyze", ddl},        {"purge", ddl},         {"audit", ddl},
      {"noaudit", ddl},
  };
  if (scan::trim(sql).empty()) return internal;
  const std::string_view word = first_word(sql);
  for (const auto& [start_word, kind] : by_first_word) {
    if (!scan::equal_any_case(word, start_word)) continue;
    if (kind == lob && contains(sql, "DBMS_LOB.CreateTemporary(")) return extended_begin;
    if (kind == lob && contains(sql, "DBMS_LOB.WriteAppend(TempLob")) return extended_piece;
    if (kind == start && !scan::starts_with_any_case(scan::trim(sql), "set transaction")) break;
    if (kind == rollback && scan::trim(sql).size() > std::string_view("rollback work;").size())
      break;  // To a savepoint.
    return kind;
  }
  return unrecognised;
}

}  // namespace

std::int16_t code_of_operation(std::string_view name) {
  const known_operation* found =
      find_operation([&](const auto& each) { return scan::equal_any_case(each.name, scan::trim(name)); });
  return found != nullptr ? found->code : unknown_code;
}

std::int16_t code_of_kind(row_kind kind) {
  const known_operation* found = find_operation([&](const auto& each) { return each.kind == kind; });
  return found != nullptr ? found->code : unknown_code;
}

row_kind classify_row(std::int16_t code, std::string_view sql, std::string_view info,
                      std::string_view status) {
  const known_operation* known = find_operation([&](const auto& each) { return each.code == code; });
  const row_kind kind = known != nullptr ? known->kind : classify_text(sql);
  if (is_change(kind) && sql.size() < 64 && contains(sql, "/* No SQL_REDO for temporary tables */"))
    return ignored;
  if (is_change(kind) && sql.size() < 16 && scan::equal_any_case(first_word(sql), "Unsupported"))
    return unsupported;
  if (kind == ddl && (info.starts_with("INTERNAL DDL") || info.starts_with("INTERNAL_DDL"))) return ignored;
  if (kind == internal && (status == "1291" || status == "1343" || status == "4")) return gap;
  return kind;
}

}  // namespace redoflow
