// The model database's tables, and random values for them as redo text and as expected output.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "redoflow/dictionary.hpp"
#include "tests/pipeline/engine/history_model.hpp"
#include "tests/seeded_values.hpp"

namespace redoflow::testing {

struct model_cell {
  std::string column;
  std::string sql = "NULL";
  std::string flat = "null";
};

using model_image = std::vector<model_cell>;

// Every table has the key ID first, then CODE, which only ever holds planted bad values.
inline constexpr std::size_t first_free_column = 2;
inline constexpr int lob_table = 3;

inline std::vector<table> model_tables() {
  std::vector<table> tables;
  const auto start = [&](const char* name) {
    tables.emplace_back().name = {"", "PORT", name};
    tables.back().key = {"ID"};
    tables.back().columns = {make_column("ID", "NUMBER"), make_column("CODE", "NUMBER")};
  };
  const auto add = [&](const std::string& name, std::size_t type) {
    constexpr const char* types[] = {"VARCHAR2", "NUMBER", "VARCHAR2", "DATE", "TIMESTAMP(6)"};
    tables.back().columns.push_back(make_column(name, types[type % std::size(types)]));
  };
  start("CRATE");
  for (const char* name : {"LABEL", "KG", "MEMO", "SEALED"}) add(name, tables.back().columns.size() - 2);
  start("Pilot's (log), set");
  for (const char* name : {"two words", "it's", "back\\slash\\", "IS", " where ", "NULL", "a.b,c)", "= '",
                           "H\u00f8yde", "A_NAME_THAT_IS_LONGER_THAN_THIRTY_TWO_BYTES"})
    add(name, tables.back().columns.size());
  add(std::string(128, 'N'), 0);
  start("WIDE");
  for (int i = 0; i < 300; ++i) add(fmt::format("C{}{}", i, std::string(i % 7 == 0 ? i % 40 : 0, '_')), i);
  start("WAYBILL");
  add("NOTE", 0);
  tables.back().columns.push_back(make_column("BODY", "CLOB"));
  tables.back().columns.push_back(make_column("SCAN", "BLOB"));
  tables.back().columns.push_back(make_column("TERMS", "VARCHAR2"));
  tables.back().columns.push_back(make_column("SPEC", "XMLTYPE"));
  return tables;
}

inline bool is_large(const column& of) {
  return of.type == column_type::clob || of.type == column_type::blob || of.type == column_type::xml ||
         of.name == "TERMS";
}

inline model_cell text_cell(const std::string& name, const std::string& text) {
  return {name, enclosed(text), flat_string(text)};
}

inline model_cell random_cell(dice& random, const column& of) {
  if (random.one_in(6)) return {of.name};
  if (of.type == column_type::number) {
    const std::string sign = random.one_in(3) ? "-" : "";
    std::string whole;
    std::string fraction;
    if (!random.one_in(4)) whole = std::to_string(random.between(1, 9));
    if (!whole.empty()) whole += random.digits(random.pick({0, 2, 7, 25}));
    if (whole.empty() || random.one_in(2)) fraction = "." + random.digits(random.below(9)) + "5";
    return {of.name, enclosed(sign + whole + fraction), sign + (whole.empty() ? "0" : whole) + fraction};
  }
  if (of.type == column_type::blob) {
    const std::string hex = fmt::format("{:016x}", random.bits());
    return {of.name, "HEXTORAW('" + hex + "')", flat_string(hex)};
  }
  if (of.type != column_type::date && of.type != column_type::timestamp)
    return text_cell(of.name, utf8_of(odd_text(random)));
  const int n = random.below(1 << 30);
  const std::string day = fmt::format("{}-{:02}-{:02}", 1900 + n % 199, 1 + n % 12, 1 + n / 12 % 28);
  const std::string time = fmt::format("{:02}:{:02}:{:02}", n / 7 % 24, n / 11 % 60, n / 13 % 60);
  if (of.type == column_type::date)
    return {of.name, fmt::format("TO_DATE('{} {}', 'YYYY-MM-DD HH24:MI:SS')", day, time),
            flat_string(day + "T" + time)};
  const std::string fraction = random.digits(random.pick({0, 6, 9}));
  return {of.name, fmt::format("TO_TIMESTAMP('{} {}.{}')", day, time, fraction),
          flat_string(fmt::format("{}T{}.{:0<9}", day, time, fraction))};
}

// Writes the statements of one table.
struct model_speller {
  std::string table;
  bool alias = false;
  bool row_id_term = false;
  bool delimiter = true;

  std::string name() const { return "\"PORT\".\"" + table + '"'; }
  std::string target() const { return name() + (alias ? " a" : ""); }
  std::string prefix() const { return alias ? "a." : ""; }
  std::string end() const { return delimiter ? ";" : ""; }

  std::string where(const model_image& terms, const std::string& row_id) const {
    std::string out;
    const auto add = [&](const std::string& term) {
      out += (out.empty() ? " where " : " and ") + prefix() + term;
    };
    for (const auto& cell : terms)
      add('"' + cell.column + (cell.sql == "NULL" ? "\" IS " : "\" = ") + cell.sql);
    if (row_id_term) add("ROWID = '" + row_id + "'");
    return out;
  }

  std::string insert(const model_image& cells) const {
    std::string names;
    std::string values;
    for (const auto& cell : cells) {
      names += ",\"" + cell.column + '"';
      values += "," + cell.sql;
    }
    return "insert into " + name() + "(" + names.substr(1) + ") values (" + values.substr(1) + ")" + end();
  }

  std::string update(const model_image& set, const model_image& terms, const std::string& row_id) const {
    std::string list;
    for (const auto& cell : set) list += ", " + prefix() + '"' + cell.column + "\" = " + cell.sql;
    return "update " + target() + " set" + list.substr(1) + where(terms, row_id) + end();
  }

  std::string remove(const model_image& terms, const std::string& row_id) const {
    return "delete from " + target() + where(terms, row_id) + end();
  }

  std::string undo_insert(const std::string& row_id) const {
    return "delete from " + name() + " where ROWID = '" + row_id + "'" + end();
  }

  std::string locator(const std::string& lob, bool binary, const model_image& terms) const {
    return "DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6180); \n loc_b BLOB; \n buf_b RAW(6180); \n"
           " loc_nc NCLOB; \n buf_nc NVARCHAR2(6180); \nBEGIN\n select \"" +
           lob + "\" into loc_" + (binary ? "b" : "c") + " from " + name() +
           model_speller{table}.where(terms, "") + " for update;\n";
  }
};

}  // namespace redoflow::testing
