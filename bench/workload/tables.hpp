// The tables of a workload, and their export as ALL_TAB_COLS would give it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "bench/workload/spec.hpp"

namespace redoflow::workload {

enum class value_kind : std::uint8_t { null, number, text, date, timestamp };

struct column {
  std::string name;
  std::string data_type;  // As ALL_TAB_COLS spells it: NUMBER, VARCHAR2, DATE, TIMESTAMP(6).
  value_kind kind = value_kind::number;
  std::optional<int> precision;
  std::optional<int> scale;  // For a timestamp, its fraction digits.
  bool is_key = false;
};

struct table {
  std::string schema;
  std::string name;
  std::vector<column> columns;  // The primary key, if there is one, is the first.
};

// Throws std::invalid_argument for a spec that is not valid.
std::vector<table> make_tables(const spec& workload);

// CSV that --dictionary reads.
void write_dictionary(const std::vector<table>& tables, std::ostream& out);

}  // namespace redoflow::workload
