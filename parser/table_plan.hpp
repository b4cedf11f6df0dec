// How to read each column of one table, worked out once from the dictionary and the projection.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "grammar/table_memory.hpp"
#include "redoflow/parser.hpp"

namespace redoflow {

// The n of "OBJ# n", which is how LogMiner names a table that its own dictionary lacks.
std::optional<std::uint64_t> object_id_in(std::string_view table);

// Finds "OBJ# n" by its id, and then gives `name` the table's real name.
std::shared_ptr<const table> find_definition(const dictionary& tables, table_name& name);

// Most values are their own canonical text: a string in a text column, a plain number in a NUMBER.
enum class passes_as : std::uint8_t {
  nothing,
  text,
  number,
  misplaced,  // Named "COL n", which no column is known to be, so that even NULL is an error.
};

// What LogMiner writes in quotes in place of a value that is too long for the statement.
enum class stand_in : std::uint8_t { none, extended_string, long_data };
inline constexpr std::string_view extended_string_marker = "LM_EMPTY_STRING";
inline constexpr std::string_view long_data_marker = "LONG DATA";

struct alignas(8) column_plan {
  std::uint16_t column = 0;  // In the relation.
  column_type type = column_type::unknown;
  passes_as passes = passes_as::nothing;
  bool hidden = false;       // Projected away.
  bool by_position = false;  // Named "COL n".
  stand_in marker = stand_in::none;
};

struct table_plan : relation {
  const parser_options* options = nullptr;
  std::uint64_t dictionary_epoch = 0;
  std::vector<column_plan> plans{1};  // By the reader's column id.
  std::vector<bool> hidden;           // By relation column.
  std::vector<std::uint64_t> seen;    // By relation column: where it last stood in a list.
  bool has_hidden = false;

  // Plans the columns that the reader has met since the last call.
  void catch_up(const grammar::table_memory& memory);

  // The index of the column with this name, which is added if it is new.
  std::uint16_t index_of(const column& wanted);

 private:
  std::unordered_map<std::string, std::uint16_t> index_by_name_;
};

}  // namespace redoflow
