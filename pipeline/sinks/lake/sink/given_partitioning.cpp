#include "pipeline/sinks/lake/sink/given_partitioning.hpp"

#include <algorithm>

namespace redoflow::lake {
namespace {

// Null if there is none, or the table has it already.
const given_partitioning* news_for(const lake_options& options, const table_record& record) {
  const given_partitioning* given =
      find_named(options.partitionings, &given_partitioning::table, record.shape->full_name());
  return given != nullptr && given->text != record.given_partitioning && record.shape->drop_number == 0
             ? given
             : nullptr;
}

// Gives what is wrong, and then changes nothing.
std::string set_partitioning(const given_partitioning& given, bool is_for_journal, table_record& record) {
  const table_shape& table = *record.shape;
  std::vector<partition_rule> rules;
  for (const auto& [how, name] : given.rules) {
    std::optional<std::size_t> column = find_column(table, name);
    if (!column) column = find_column(table, scan::upper_case(name));
    if (!column && !(is_for_journal && name == journal::own_columns[journal::time].name))
      return "the table has no column " + name;
    const partition_rule rule = {how, column.value_or(partition_rule::change_time)};
    const lake_type type = lake_type::of(column ? table.columns[*column].form : column_form{storage::date});
    if (!rule.suits(type))
      return fmt::format("{} is a {}, which cannot be partitioned so", name, type.name());
    if (std::ranges::count(rules, rule.column, &partition_rule::column) != 0) return name + " is named twice";
    rules.push_back(rule);
  }
  record.partitioning = std::move(rules);
  record.given_partitioning = given.text;
  return {};
}

}  // namespace

void offer_partitioning(const lake_options& options, table_record& record) {
  if (const given_partitioning* given = news_for(options, record))
    set_partitioning(*given, !options.has_current_rows, record);
}

bool take_partitioning(const lake_options& options, table_record& record) {
  const given_partitioning* given = news_for(options, record);
  if (given == nullptr) return false;
  const std::string fault = set_partitioning(*given, !options.has_current_rows, record);
  if (fault.empty()) return true;
  throw std::runtime_error(
      fmt::format("--partition-by {}={}: {}. Cure: correct the option.", given->table, given->text, fault));
}

}  // namespace redoflow::lake
