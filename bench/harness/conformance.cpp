#include "bench/harness/conformance.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "bench/harness/judge.hpp"
#include "bench/harness/own_answers.hpp"

namespace redoflow::harness {
namespace {

struct probe {
  std::string case_name;
  std::string sql;
  std::string schema;
  std::string table;
  std::vector<json> columns;  // Rows of ALL_TAB_COLS.
  json plain;                 // Cases hold typed values only, so this is the grammar's.
  json typed;                 // From the case. Null when the statement is malformed.
};

struct case_input {
  std::vector<std::string> statements;
  std::string dictionary;
};

std::optional<case_input> input_of(const json& test) {
  const std::vector<json>& arguments = test["args"].items();
  if (arguments.empty() || arguments[0].text() != "parse") return std::nullopt;
  case_input input;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i].text();
    const json& rows = test["files"][word]["rows"];
    if (word == "-e") {
      input.statements.push_back(arguments.at(++i).text());
    } else if (word == "--dictionary") {
      input.dictionary = test["files"][arguments.at(++i).text()].text();
      if (!input.dictionary.starts_with("OWNER,")) return std::nullopt;
    } else if (rows.is_null()) {
      return std::nullopt;
    }
    for (const json& row : rows.items()) {
      input.statements.push_back(row[row["sql"].is_null() ? "SQL_REDO" : "sql"].text());
    }
  }
  return input;
}

// The cases' dictionaries are CSV with no quoting.
std::vector<json> declared_columns(const std::string& dictionary, const probe& target) {
  std::vector<std::string> header;
  std::vector<json> columns;
  std::istringstream lines(dictionary);
  for (std::string line; std::getline(lines, line);) {
    const bool is_header = header.empty();
    std::istringstream cells(line);
    json row = json::object();
    for (std::string cell; std::getline(cells, cell, ',');) {
      if (is_header) header.push_back(cell);
      row.add(header.at(row.items().size()), cell);
    }
    if (row["OWNER"].text() == target.schema && row["TABLE_NAME"].text() == target.table) {
      columns.push_back(std::move(row));
    }
  }
  return columns;
}

std::optional<probe> make_probe(const std::string& sql, const std::string& dictionary) {
  // Decoding stored bytes tests the dictionary, and renames columns in a way that no peer attempts.
  const bool is_stored_form = sql.find("\"COL ") != std::string::npos;
  if (is_stored_form && !dictionary.empty()) return std::nullopt;
  grammar::dml_reader reader;
  probe result{.sql = sql, .plain = plain_answer(reader, sql)};
  const grammar::table_memory* learned = reader.result().table;
  if (learned == nullptr) return std::nullopt;
  const grammar::qualified_name name = grammar::split_table_name(learned->quoted_name);
  result.schema = name.schema;
  result.table = name.name;
  result.columns = declared_columns(dictionary, result);
  std::set<std::string> declared;
  for (const json& row : result.columns) declared.insert(row["COLUMN_NAME"].text());
  for (std::size_t id = 1; id < learned->quoted_columns.size(); ++id) {
    const std::string column = learned->column_name(id);
    if (!declared.insert(column).second) continue;
    result.columns.push_back(json::object().add("COLUMN_NAME", column).add("DATA_TYPE", unknown_type));
  }
  return result;
}

bool states_its_images(const json& want) {
  const std::string& op = want["op"].text();
  return (op == "insert" || !want["before"].is_null()) && (op == "delete" || !want["after"].is_null());
}

std::vector<probe> probes_of(const json& test) {
  const std::optional<case_input> input = input_of(test);
  if (!input) return {};
  std::vector<json> wanted = test["records"].items();
  std::erase_if(wanted, [](const json& want) { return want["op"].text() == "schema"; });
  const std::uint64_t exit_status = test["exit"].count();
  const bool must_refuse = exit_status == 1 && wanted.empty() && input->statements.size() == 1;
  if (!must_refuse && (exit_status != 0 || wanted.size() != input->statements.size())) return {};

  std::vector<probe> probes;
  for (std::size_t i = 0; i < input->statements.size(); ++i) {
    std::optional<probe> made = make_probe(input->statements[i], input->dictionary);
    if (!made) continue;
    // A well-formed statement with a bad value is left out: a parser that only splits cannot notice.
    if (must_refuse ? made->plain["error"].is_null() : !states_its_images(wanted[i])) continue;
    made->case_name = test["name"].text();
    if (!must_refuse) made->typed = wanted[i];
    probes.push_back(std::move(*made));
  }
  return probes;
}

std::optional<int> size_in(const json& cell) {
  return cell.text().empty() ? std::nullopt : std::optional(std::stoi(cell.text()));
}

// Cases give one table different columns, so each statement is loaded alone.
json answer_to(const probe& asked, adapter& candidate, level work, const scratch_folder& folder) {
  statement_set set(folder, "case");
  set.dump_path = set.statements_path;
  set_writer writer(set);
  for (const json& row : asked.columns) {
    writer.add_column(asked.schema, asked.table, row["COLUMN_NAME"].text(), row["DATA_TYPE"].text(),
                      size_in(row["DATA_PRECISION"]), size_in(row["DATA_SCALE"]));
  }
  writer.add_statement(asked.schema, asked.table, asked.sql, asked.plain, asked.typed);
  writer.close();

  const std::string path = folder.file("answers.jsonl");
  candidate.load(work, set);
  candidate.values(path, 1);
  std::ifstream answers(path);
  std::string line;
  std::getline(answers, line);
  return json::parse(line).value_or(json());
}

}  // namespace

conformance_score score_conformance(adapter& candidate, level work, const scratch_folder& folder) {
  conformance_score score{.work = work};
  for (const std::string_view file : embedded_case_files()) {
    const json tests = json::parse(file).value();
    for (const json& test : tests.items()) {
      for (const probe& asked : probes_of(test)) {
        const json answer = answer_to(asked, candidate, work, folder);
        std::optional<fault> found;
        if (asked.typed.is_null()) {
          ++score.malformed;
          if (answer["error"].is_null()) found = {"accepted", "the statement is malformed"};
          score.refused += found ? 0 : 1;
        } else {
          ++score.statements;
          found = find_fault(answer, asked.plain, asked.typed, work);
          score.right += found ? 0 : 1;
        }
        if (found)
          score.misses.push_back(fmt::format("{}: {}: {}", asked.case_name, found->where, found->detail));
      }
    }
  }
  return score;
}

}  // namespace redoflow::harness
