// Writes a history as a dump and reads records back, with none of the product's own code.
#pragma once

#include <fmt/format.h>
#include <simdjson.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/pipeline/engine/history_model.hpp"
#include "tests/seeded_values.hpp"

namespace redoflow::testing {

enum class dump_form { csv, json_lines, json_array };

inline std::string json_quoted(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '\n')
      out += "\\n";
    else if (c == '"' || c == '\\')
      out += {'\\', c};
    else if (static_cast<unsigned char>(c) < 32)
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    else
      out += c;
  }
  return out + '"';
}

inline std::string write_dump(const history& source, dump_form form) {
  constexpr const char* names[] = {"SCN",      "TIMESTAMP", "XID",        "OPERATION_CODE",
                                   "ROLLBACK", "SEG_OWNER", "TABLE_NAME", "ROW_ID",
                                   "USERNAME", "INFO",      "SQL_REDO",   "CSF"};
  const bool csv = form == dump_form::csv;
  const auto text = [&](std::string_view value) -> std::string {
    if (value.empty()) return csv ? "" : "null";
    return csv ? enclosed(value, '"') : json_quoted(value);
  };
  std::string out = form == dump_form::json_array ? "[" : "";
  if (csv) out = fmt::format("\"{}\"\n", fmt::join(names, "\",\""));
  for (const dump_row& row : source.rows) {
    std::string cells[] = {std::to_string(row.scn),
                           text(row.time),
                           text(row.xid),
                           std::to_string(row.code),
                           row.rollback ? "1" : "0",
                           text(row.table.empty() ? "" : "PORT"),
                           text(row.table),
                           text(row.row_id),
                           text("CLERK"),
                           text(row.code == 5 ? "USER DDL (PlSql=0 RecDep=0)" : ""),
                           text(row.sql),
                           row.continued ? "1" : "0"};
    for (std::size_t i = 0; !csv && i < std::size(cells); ++i) cells[i].insert(0, text(names[i]) + ":");
    const std::string line = fmt::format("{}", fmt::join(cells, ","));
    out += csv ? line : "{" + line + "}";
    out += form != dump_form::json_array ? "\n" : &row == &source.rows.back() ? "]\n" : ",";
  }
  return out;
}

// Numbers are kept as their text, since they may not fit a double.
inline void flatten(simdjson::ondemand::value value, const std::string& path, flat_record& out) {
  using simdjson::ondemand::json_type;
  const json_type type = value.type();
  if (type == json_type::array) {
    int index = 0;
    for (auto element : value.get_array()) flatten(element.value(), fmt::format("{}.{}", path, index++), out);
    return;
  }
  std::string flat = "{}";
  if (type == json_type::object) {
    for (auto member : value.get_object()) {
      std::string inner = path.empty() ? "" : path + ".";
      inner += member.unescaped_key().value();
      flatten(member.value(), inner, out);
    }
  } else if (type == json_type::string) {
    flat = flat_string(std::string(value.get_string().value()));
  } else {
    flat = value.raw_json_token();
  }
  if (!path.empty() && !out.emplace(path, flat).second) throw std::runtime_error("repeated key " + path);
}

inline std::vector<flat_record> read_records(const std::string& lines) {
  simdjson::ondemand::parser reader;
  std::vector<flat_record> records;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    const simdjson::padded_string padded(line);
    simdjson::ondemand::document document = reader.iterate(padded);
    flatten(document.get_value(), "", records.emplace_back());
  }
  return records;
}

}  // namespace redoflow::testing
