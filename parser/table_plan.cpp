#include "parser/table_plan.hpp"

#include <algorithm>
#include <charconv>

namespace redoflow {
namespace {

std::optional<std::uint64_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  if (error != std::errc() || end != name.end()) return std::nullopt;
  return number;
}

template <typename Test>
const column* find_column(const table* definition, Test test) {
  if (definition == nullptr) return nullptr;
  const auto found = std::find_if(definition->columns.begin(), definition->columns.end(), test);
  return found == definition->columns.end() ? nullptr : &*found;
}

}  // namespace

std::optional<std::uint64_t> object_id_in(std::string_view table) { return number_after("OBJ# ", table); }

std::shared_ptr<const table> find_definition(const dictionary& tables, table_name& name) {
  if (std::shared_ptr<const table> named = tables.find(name)) return named;
  const std::optional<std::uint64_t> id = object_id_in(name.name);
  std::shared_ptr<const table> found = id ? tables.find_object(name.pdb, *id) : nullptr;
  if (found) name = {name.pdb, found->name.schema, found->name.name};
  return found;
}

void table_plan::catch_up(const grammar::table_memory& memory) {
  for (auto id = static_cast<std::uint16_t>(plans.size()); id < memory.quoted_columns.size(); ++id) {
    const column unknown = {.name = memory.column_name(id)};
    column_plan& plan = plans.emplace_back();
    const column* known =
        find_column(definition.get(), [&](const column& each) { return each.name == unknown.name; });
    if (const auto position = number_after("COL ", unknown.name);
        known == nullptr && definition && position > 0) {
      const bool placed = find_column(definition.get(),
                                      [](const column& each) { return each.stored_position > 0; }) != nullptr;
      plan.by_position = true;
      plan.misplaced = !placed || !definition->positions_trusted;
      known = find_column(definition.get(), [&](const column& each) {
        return !plan.misplaced && static_cast<std::uint64_t>(each.stored_position) == *position;
      });
    }
    const column& found = known != nullptr ? *known : unknown;
    plan.column = index_of(found);
    plan.hidden = hidden[plan.column];
    plan.type = found.type;
    plan.takes_number = found.type == column_type::number;
    plan.takes_text = found.type == column_type::unknown || found.type == column_type::text ||
                      found.type == column_type::national_text || found.type == column_type::clob;
  }
}

std::uint16_t table_plan::index_of(const column& wanted) {
  const auto [at, added] = index_by_name_.try_emplace(wanted.name, columns.size());
  if (added) {
    columns.push_back(wanted);
    hidden.push_back(options->keep_column && !options->keep_column(name, wanted.name));
    seen.push_back(0);
  }
  return at->second;
}

}  // namespace redoflow
