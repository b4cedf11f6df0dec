#include "pipeline/sinks/common/tables/unknown_names.hpp"

#include "pipeline/formats/json_text.hpp"

namespace redoflow::tabular {

std::string json_name(std::string_view name) {
  byte_buffer text;
  json_text(text, scan::best_kernel()).string(name);
  return std::string(text.view());
}

std::string unknown_names::spell(std::span<const cell> row) {
  std::string names;
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    if (!row[slot_of(i)].is_unknown() || table_.columns[i].is_dropped) continue;
    json_names_.resize(table_.columns.size());
    if (json_names_[i].empty()) json_names_[i] = json_name(table_.columns[i].name);
    names.append(names.empty() ? "[" : ",").append(json_names_[i]);
  }
  return names.empty() ? names : names + "]";
}

void unknown_names::mark(std::string_view names, std::span<cell> row) {
  for (std::size_t i = columns_by_json_name_.empty() ? 0 : table_.columns.size(); i < table_.columns.size();
       ++i)
    columns_by_json_name_[json_name(table_.columns[i].name)] = i;
  for (std::size_t start = 0, end = 0; (start = names.find('"', end)) != std::string_view::npos;) {
    for (end = start + 1; end < names.size() && names[end] != '"';) end += names[end] == '\\' ? 2 : 1;
    const auto found = columns_by_json_name_.find(std::string(names.substr(start, ++end - start)));
    if (found == columns_by_json_name_.end()) continue;
    if (cell& value = row[slot_of(found->second)]; !value.is_unknown()) value = cell(cell_kind::unknown);
  }
}

}  // namespace redoflow::tabular
