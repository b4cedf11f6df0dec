// What the model database holds for one open transaction.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/pipeline/engine/history_tables.hpp"

namespace redoflow::testing::model {

inline constexpr const char* placeholder = "AAAAAAAAAAAAAAAAAA";
enum code {
  internal,
  insert,
  remove,
  update,
  ddl = 5,
  start,
  commit,
  locator = 9,
  write,
  trim,
  erase = 29,
  rollback = 36,
  xml_begin = 68,
  xml_write = 70,
  xml_end,
  extended_begin = 91,
  extended_write,
  extended_end
};

struct stored_row {
  int table = 0;
  std::string id;
  model_image cells;                                // The key first, and no large values.
  std::map<std::string, std::string> large_values;  // As an undo row would spell them. NULL if not here.
};

// One operation of the application, with the row that would undo it.
struct step {
  std::size_t change = 0;
  int rows = 0;  // INTERNAL rows aside.
  dump_row undo;
};

struct savepoint {
  std::size_t steps = 0;
  std::vector<stored_row> locked;
};

struct pending_row {
  dump_row row;
  std::optional<std::size_t> starts_change;
};

struct session {
  int number = 0;
  std::string xid;
  std::vector<step> steps;
  std::vector<stored_row> locked;
  std::vector<savepoint> savepoints;
  std::vector<stored_row> freed;  // Slots of undone inserts.
  std::deque<pending_row> pending;
};

inline void put_image(flat_record& record, const std::string& image, const model_image& cells) {
  record[image] = "{}";
  for (const auto& cell : cells) record[image + "." + cell.column] = cell.flat;
}

inline void put_update(flat_record& record, const model_image& set, const model_image& terms) {
  put_image(record, "before", terms);
  put_image(record, "after", terms);
  put_image(record, "after", set);
  for (std::size_t i = 0; i < set.size(); ++i)
    record[fmt::format("changed.{}", i)] = flat_string(set[i].column);
}

}  // namespace redoflow::testing::model
