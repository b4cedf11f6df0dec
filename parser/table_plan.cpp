#include "parser/table_plan.hpp"

#include <algorithm>
#include <charconv>

#include "parser/ddl/column_types.hpp"

namespace redoflow {
namespace {

// With the reader's three lists of names, an index still has 16 bits.
constexpr std::size_t defined_max = grammar::columns_max - 1;

std::optional<std::uint64_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  if (error != std::errc() || end != name.end()) return std::nullopt;
  return number;
}

passes_as passing_of(column_type type) {
  switch (type) {
    case column_type::number: return passes_as::number;
    case column_type::unknown:
    case column_type::text:
    case column_type::national_text:
    case column_type::clob: return passes_as::text;
    default: return passes_as::nothing;
  }
}

stand_in stand_in_for(const column& described) {
  if (is_long(described)) return stand_in::long_data;
  return may_be_extended(described) ? stand_in::extended_string : stand_in::none;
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
  // In the dictionary's order, which is also LogMiner's.
  if (columns.empty() && definition) {
    columns.reserve(definition->columns.size());
    for (const column& each : definition->columns) {
      if (columns.size() < defined_max) index_of(each);
    }
  }
  const std::size_t defined = definition ? std::min(definition->columns.size(), columns.size()) : 0;
  const auto find_defined = [&](auto test) -> std::size_t {
    return std::find_if(columns.begin(), columns.begin() + defined, test) - columns.begin();
  };

  for (std::size_t id = plans.size(); id < memory.quoted_columns.size(); ++id) {
    const column named = {.name = memory.column_name(id)};
    const auto known = index_by_name_.find(named.name);
    const std::optional<std::uint64_t> position = number_after("COL ", named.name);
    column_plan& plan = plans.emplace_back();
    plan.by_position =
        definition && position > 0 && (known == index_by_name_.end() || known->second >= defined);
    const auto stands_there = [&](const column& each) {
      return static_cast<std::uint64_t>(each.stored_position) == *position;
    };
    const std::size_t placed =
        plan.by_position && definition->positions_trusted ? find_defined(stands_there) : defined;
    const bool misplaced = plan.by_position && placed == defined;
    plan.column = placed < defined ? placed : index_of(named);
    plan.hidden = hidden[plan.column] && !misplaced;
    plan.type = misplaced ? column_type::raw : columns[plan.column].type;  // No shortcut reads a RAW.
    plan.passes = misplaced ? passes_as::misplaced : passing_of(plan.type);
    plan.marker = stand_in_for(columns[plan.column]);
    if (plan.marker == stand_in::long_data && !misplaced) plan.passes = passes_as::nothing;
    has_hidden = has_hidden || plan.hidden;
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
