#include "bench/workload/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "bench/workload/random.hpp"

namespace redoflow::workload {
namespace {

constexpr std::string_view name_parts[] = {
    "ACCOUNT", "ADDRESS", "AMOUNT", "BALANCE",  "BATCH", "BRANCH",  "CARRIER", "CHANNEL", "CLAIM", "CODE",
    "COST",    "COUNTRY", "CREDIT", "CUSTOMER", "DEPOT", "DUE",     "ENTRY",   "FEE",     "FLAG",  "GROSS",
    "INVOICE", "ITEM",    "LAST",   "LEDGER",   "LIMIT", "LINE",    "NET",     "NOTE",    "ORDER", "ORIGIN",
    "PARTY",   "PAYMENT", "PERIOD", "POLICY",   "PRICE", "PRODUCT", "QTY",     "RATE",    "REF",   "REGION",
    "ROUTE",   "SOURCE",  "STATUS", "STOCK",    "TAX",   "TERM",    "TOTAL",   "UNIT"};
constexpr std::string_view schemas[] = {"SALES", "BILLING", "LOGISTICS", "CRM"};

std::string new_name(random_source& random, std::set<std::string>& taken) {
  for (;;) {
    const std::size_t length = random.between(8, 24);
    std::string name(random.pick(name_parts));
    while (name.size() < length) name.append("_").append(random.pick(name_parts));
    name.resize(length);
    if (name.back() == '_') name.back() = static_cast<char>('1' + random.below(9));
    if (taken.insert(name).second) return name;
  }
}

column number_column(random_source& random) {
  constexpr std::pair<int, int> sizes[] = {{5, 0}, {9, 0}, {10, 0}, {18, 0}, {9, 2}, {12, 2}, {15, 4}};
  column result{.data_type = "NUMBER", .kind = value_kind::number};
  if (!random.one_in(8)) std::tie(result.precision, result.scale) = random.pick(sizes);
  return result;
}

column time_column(random_source& random, bool with_fraction) {
  if (!with_fraction) return {.data_type = "DATE", .kind = value_kind::date};
  constexpr int fraction_digits[] = {3, 6, 6, 9};
  const int digits = random.pick(fraction_digits);
  return {.data_type = fmt::format("TIMESTAMP({})", digits), .kind = value_kind::timestamp, .scale = digits};
}

// Numbers, strings and times stand as 40 to 35 to 10. NULLs, the other 15% of values, fall on any of them.
std::vector<column> make_columns(const spec& workload, int width, random_source& random) {
  const int strings = workload.long_text ? width : (width * 35 + 42) / 85;
  const int times = workload.long_text ? 0 : (width * 10 + 42) / 85;
  const int keys = workload.long_text ? 0 : 1;

  std::vector<column> columns(strings, {.data_type = "VARCHAR2", .kind = value_kind::text});
  for (int i = 0; i < times; ++i) columns.push_back(time_column(random, i % 2 == 0));
  for (int i = strings + times + keys; i < width; ++i) columns.push_back(number_column(random));
  random.shuffle(columns);
  if (keys > 0) {
    columns.insert(columns.begin(), {.data_type = "NUMBER", .precision = 18, .scale = 0, .is_key = true});
  }

  std::set<std::string> taken;
  for (column& each : columns) each.name = new_name(random, taken);
  return columns;
}

// As in real schemas, most tables are far narrower than the widest.
int skewed_width(int widest, random_source& random) {
  const std::int64_t place = random.below(1001);
  const int narrowest = std::min(widest, 5);
  return narrowest + (widest - narrowest) * place * place * place / 1'000'000'000;
}

std::string or_blank(const std::optional<int>& number) { return number ? std::to_string(*number) : ""; }

}  // namespace

std::vector<table> make_tables(const spec& workload) {
  validate(workload);
  random_source random(~workload.seed);
  std::set<std::string> taken;
  std::vector<table> tables(workload.tables);
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const bool varies = workload.varying_widths && i > 0;
    const int width = varies ? skewed_width(workload.columns, random) : workload.columns;
    tables[i].schema = schemas[i % std::size(schemas)];
    tables[i].name = new_name(random, taken);
    tables[i].columns = make_columns(workload, width, random);
  }
  return tables;
}

void write_dictionary(const std::vector<table>& tables, std::ostream& out) {
  out << R"("OWNER","TABLE_NAME","COLUMN_NAME","DATA_TYPE","DATA_PRECISION","DATA_SCALE","NULLABLE",)"
      << R"("COLUMN_ID","SEGMENT_COLUMN_ID","KEY_POSITION")" << '\n';
  for (const table& owner : tables) {
    int position = 0;
    for (const column& each : owner.columns) {
      ++position;
      out << fmt::format(R"("{}","{}","{}","{}",{},{},"{}",{},{},{})", owner.schema, owner.name, each.name,
                         each.data_type, or_blank(each.precision), or_blank(each.scale),
                         each.is_key ? 'N' : 'Y', position, position, each.is_key ? "1" : "")
          << '\n';
    }
  }
}

}  // namespace redoflow::workload
