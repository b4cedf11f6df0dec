#include "pipeline/sinks/database/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/model/ledger.hpp"

namespace redoflow::database {
namespace {

std::string full_name(const table_name& name) { return dotted_name(name.schema, name.name); }

std::string spelling_of(const given_key& key) { return fmt::to_string(fmt::join(key.columns, ",")); }

void check_name(std::string_view name) {
  if (name.find('\0') == std::string_view::npos) return;
  throw refusal(
      "a name holds NUL, which Oracle does not allow. Cure: leave the table out with --exclude-table.");
}

// One in the same case comes first.
template <typename Item>
const Item* find_named(const std::vector<Item>& items, std::string Item::*member, std::string_view name) {
  const Item* found = nullptr;
  for (const Item& each : items) {
    if (each.*member == name) return &each;
    if (scan::equal_any_case(each.*member, name)) found = &each;
  }
  return found;
}

// With no definition to ask, a name means what it would in Oracle's SQL.
column key_column(const replica_table& replica, const table* definition, std::string name) {
  if (definition != nullptr) {
    if (const column* found = find_named(definition->columns, &column::name, name)) return *found;
    throw refusal(fmt::format(
        "its key has a column {}, which is not among its selected columns. Cure: keep that column, or name "
        "others with --key.",
        name));
  }
  if (name.size() > 2 && name.starts_with('"') && name.ends_with('"'))
    return {name.substr(1, name.size() - 2)};
  if (!find_column(replica, name)) std::transform(name.begin(), name.end(), name.begin(), scan::to_upper);
  return {name};
}

}  // namespace

catalog::catalog(const dialect& sql, const replica_options& options, const replica_state& found,
                 delivery_builder& steps)
    : sql_(sql), options_(options), steps_(steps) {
  for (const auto& [id, progress] : found.tables) tables_[id] = progress.table;
}

void catalog::take_given_keys() {
  for (const auto& [id, table] : tables_) {
    const given_key* given = find_named(options_.keys, &given_key::table, full_name(table->source));
    if (given == nullptr) continue;
    if (table->given_key == spelling_of(*given)) tables_with_given_key_.insert(given->table);
    if (table->drop_number != 0) continue;
    replica_table changed = *table;
    const auto is_known = [&](const std::string& name) {
      return find_column(changed, key_column(changed, nullptr, name).name).has_value();
    };
    if (!std::all_of(given->columns.begin(), given->columns.end(), is_known)) continue;
    take_key(changed, nullptr, false);
    publish(std::move(changed));
  }
}

void catalog::warn_of_unused_keys() const {
  for (const given_key& each : options_.keys) {
    if (tables_with_given_key_.contains(each.table)) continue;
    options_.log.warn(
        fmt::format("--key {}={} was not used, since the replica has no such table with such columns. Cure: "
                    "check the names.",
                    each.table, spelling_of(each)));
  }
}

bool catalog::is_current(const row_plan* plan, const relation& source) const {
  if (plan == nullptr || source.slot >= bindings_.size()) return false;
  const binding& bound = bindings_[source.slot];
  return bound.serial == source.serial && bound.plan.get() == plan && plan->table == *bound.table;
}

const std::shared_ptr<const row_plan>& catalog::bind(const record& change) {
  const relation& source = *change.table;
  if (source.slot >= bindings_.size()) bindings_.resize(source.slot + 1);
  binding& bound = bindings_[source.slot];
  std::optional<replica_table> changed;
  if (bound.serial != source.serial) {
    const shared_table* known = find(source.name);
    bound = {source.serial, known != nullptr ? known : &create(source.name, source.definition.get())};
    take_key(changed.emplace(**bound.table), source.definition.get(), false);
    if (changed->key.empty()) {
      warn(*changed,
           "no primary key is known, so only its journal is kept up. Cure: give a --dictionary with keys, or "
           "name one with --key.");
    }
  }
  bound.places.resize(source.columns.size(), row_plan::unplaced);
  for (const std::span<const field> image : {change.before, change.after}) {
    for (const field& value : image) {
      if (bound.places[value.column] != row_plan::unplaced) continue;
      if (!changed) changed = **bound.table;
      bound.places[value.column] = take_column(*changed, change.column_of(value));
    }
  }
  if (changed) publish(std::move(*changed));
  if (changed || bound.plan->table != *bound.table) {
    const bool has_grown = !bound.plan || bound.plan->source->columns.size() != source.columns.size();
    bound.plan = std::make_shared<row_plan>(row_plan{
        *bound.table, bound.places, has_grown ? std::make_shared<relation>(source) : bound.plan->source});
  }
  return bound.plan;
}

void catalog::loosen(const replica_table& table, std::size_t column) {
  replica_table changed = table;
  const column_form form = loosened(table.columns[column].form);
  widen(changed, column, form);
  warn(changed, fmt::format("a value does not fit the type of column {}, which becomes {}.",
                            changed.columns[column].source_name, sql_.type_of(form)));
  publish(std::move(changed));
}

void catalog::warn(const replica_table& table, std::string_view text) {
  const auto [line, is_new] = warned_.insert(fmt::format("table {}: {}", full_name(table.source), text));
  if (!is_new) return;
  warn_within_reason(options_, warned_.size(), *line);
  steps_.trace(*line, true);
}

// Not every dump names containers, so no container matches any. Of dropped tables, it gives the last.
const shared_table* catalog::find(const table_name& name, bool is_dropped) const {
  const auto rank = [&](const shared_table& each) {
    return std::pair(each->source.pdb == name.pdb, each->drop_number);
  };
  const shared_table* found = nullptr;
  for (const auto& [id, each] : tables_) {
    const table_name& source = each->source;
    const bool matches = source.name == name.name && source.schema == name.schema &&
                         (source.pdb == name.pdb || source.pdb.empty() || name.pdb.empty());
    if (matches && (each->drop_number != 0) == is_dropped && (found == nullptr || rank(each) > rank(*found)))
      found = &each;
  }
  return found;
}

const shared_table& catalog::create(const table_name& name, const table* definition) {
  replica_table created = {.id = tables_.empty() ? 1 : tables_.rbegin()->first + 1};
  give_names(created, name);
  for (std::size_t i = 0; definition != nullptr && i < definition->columns.size(); ++i)
    take_column(created, definition->columns[i]);
  take_key(created, definition, true);
  return publish(std::move(created));
}

const shared_table& catalog::publish(replica_table changed) {
  shared_table& entry = tables_[changed.id];
  if (entry && *entry == changed) return entry;
  entry = std::make_shared<const replica_table>(std::move(changed));
  steps_.reshape(entry);
  return entry;
}

void catalog::give_names(replica_table& changed, const table_name& name) {
  for (const std::string& part : {name.pdb, name.schema, name.name}) check_name(part);
  std::string stem = full_name(name);
  // The journal of a dropped table has kept its name until now.
  if (const shared_table* dropped = find(name, true); dropped != nullptr && (*dropped)->id != changed.id) {
    replica_table moved = **dropped;
    if (!moved.journal_name.starts_with(moved.name))
      moved.journal_name = free_table_name(tables_, moved.name, ".journal", sql_.name_bytes_max());
    publish(std::move(moved));
  }
  const bool is_in_other_container = std::any_of(tables_.begin(), tables_.end(), [&](const auto& each) {
    return each.second->name == stem && each.second->source.pdb != name.pdb;
  });
  if (is_in_other_container) stem = dotted_name(name.pdb, stem);
  changed.name = free_table_name(tables_, stem, "", sql_.name_bytes_max(), changed.name);
  changed.journal_name =
      free_table_name(tables_, stem, ".journal", sql_.name_bytes_max(), changed.journal_name);
  changed.source = name;
}

std::string catalog::column_name(const replica_table& changed, std::string_view stem,
                                 std::string_view suffix) const {
  check_name(stem);
  return free_column_name(changed, stem, suffix, sql_.name_bytes_max());
}

std::size_t catalog::take_column(replica_table& changed, const column& source) {
  const std::optional<std::size_t> found = find_column(changed, source.name);
  if (!found) {
    changed.columns.push_back({source.name, column_name(changed, source.name), {}, form_of(source)});
    return changed.columns.size() - 1;
  }
  if (!source.type_name.empty()) widen(changed, *found, wider(changed.columns[*found].form, form_of(source)));
  return *found;
}

void catalog::widen(replica_table& changed, std::size_t index, const column_form& form) {
  replica_column& target = changed.columns[index];
  const std::string type = sql_.type_of(form);
  const bool becomes_text = type == sql_.type_of({storage::text}) && type != sql_.type_of(target.form);
  if (becomes_text || (form.kind == storage::any && target.form.kind != storage::any))
    report_breaking(changed, fmt::format("column {} changes its type", target.source_name));
  target.form = form;
}

// A key from --key is followed through renames like any other, and DDL does not replace it.
void catalog::take_given_key(replica_table& changed, const table* definition) {
  const given_key* given = find_named(options_.keys, &given_key::table, full_name(changed.source));
  if (given == nullptr) return;
  tables_with_given_key_.insert(given->table);
  const std::string spelled = spelling_of(*given);
  if (std::exchange(changed.given_key, spelled) != spelled) set_key(changed, given->columns, definition);
}

void catalog::take_key(replica_table& changed, const table* definition, bool is_from_ddl) {
  take_given_key(changed, definition);
  if (!changed.given_key.empty() || definition == nullptr) return;
  const std::vector<std::string>& key = definition->key;
  const auto is_named = [&](std::size_t index, const std::string& name) {
    return changed.columns[index].source_name == name;
  };
  if (std::equal(changed.key.begin(), changed.key.end(), key.begin(), key.end(), is_named)) return;
  if (is_from_ddl || changed.key.empty()) return set_key(changed, key, definition);
  if (key.empty()) return;
  throw refusal(
      "the dictionary gives another key than the replica has. Cure: give the dictionary of where this input "
      "starts, or choose the key with --key.");
}

void catalog::set_key(replica_table& changed, const std::vector<std::string>& names,
                      const table* definition) {
  std::vector<std::size_t> key;
  for (const std::string& name : names) {
    const std::size_t index = take_column(changed, key_column(changed, definition, name));
    if (std::count(key.begin(), key.end(), index) == 0) key.push_back(index);
    replica_column& part = changed.columns[index];
    if (part.old_key_name.empty()) part.old_key_name = column_name(changed, part.source_name, ".old");
  }
  if (!changed.key.empty() && key != changed.key)
    report_breaking(changed, key.empty() ? "it loses its key" : "it gets another key");
  changed.key = std::move(key);
}

void catalog::report_breaking(const replica_table& table, std::string_view what) {
  if (options_.stop_on_breaking_change) {
    throw refusal(fmt::format(
        "{}, which is a breaking change. Cure: prepare the replica's readers, and run again without "
        "--stop-on-breaking-change.",
        what));
  }
  steps_.trace(fmt::format("table {}: {}.", full_name(table.source), what), false);
}

void catalog::report_difference(const replica_table& table, std::string_view what, std::string_view effect) {
  report_breaking(table, what);
  warn(table, fmt::format("{}, so {}", what, effect));
}

namespace {

using scan::equal_any_case;

constexpr std::string_view system_columns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};

template <typename Test>
std::string free_name(std::string_view stem, std::string_view suffix, std::size_t bytes_max, Test is_taken) {
  std::string name = fmt::format("{}{}", stem, suffix);
  for (int number = 1; name.empty() || name.size() > bytes_max || is_taken(name); ++number) {
    const std::string end = fmt::format("~{}{}", number, suffix);
    name = fmt::format("{}{}", start_of_text(stem, bytes_max - end.size()), end);
  }
  return name;
}

}  // namespace

std::string free_table_name(const tables_by_id& tables, std::string stem, std::string_view suffix,
                            std::size_t bytes_max, std::string_view given_up) {
  for (const std::string_view reserved : {"sqlite_", "redoflow_", "pg_"}) {
    if (equal_any_case(std::string_view(stem).substr(0, reserved.size()), reserved)) stem.insert(0, "_");
  }
  return free_name(stem, suffix, bytes_max, [&](std::string_view name) {
    if (equal_any_case(name, given_up)) return false;
    return std::any_of(tables.begin(), tables.end(), [&](const auto& each) {
      return equal_any_case(each.second->name, name) || equal_any_case(each.second->journal_name, name);
    });
  });
}

std::string free_column_name(const replica_table& table, std::string_view stem, std::string_view suffix,
                             std::size_t bytes_max) {
  return free_name(stem, suffix, bytes_max, [&](std::string_view name) {
    return std::count(std::begin(system_columns), std::end(system_columns), name) != 0 ||
           std::any_of(std::begin(journal::own_columns), std::end(journal::own_columns),
                       [&](const journal::own_column& each) { return equal_any_case(each.name, name); }) ||
           std::any_of(table.columns.begin(), table.columns.end(), [&](const replica_column& each) {
             return equal_any_case(each.name, name) || equal_any_case(each.old_key_name, name);
           });
  });
}

}  // namespace redoflow::database
