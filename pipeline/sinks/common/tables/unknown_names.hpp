// A current row's `_unknown`: a JSON array of the names of the columns whose values are not known.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pipeline/sinks/common/tables/cells.hpp"
#include "pipeline/sinks/common/tables/table_shape.hpp"

namespace redoflow::tabular {

// As an item of that array.
std::string json_name(std::string_view name);

// The rows are by slot.
class unknown_names {
 public:
  explicit unknown_names(const table_shape& table) : table_(table) {}

  // Empty when all is known.
  std::string spell(std::span<const cell> row);
  void mark(std::string_view names, std::span<cell> row);

 private:
  const table_shape& table_;
  std::vector<std::string> json_names_;
  std::unordered_map<std::string, std::size_t> columns_by_json_name_;
};

}  // namespace redoflow::tabular
