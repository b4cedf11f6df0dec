// The catalog's following of DDL. What is dropped stays in the journal, under another name.
#include <fmt/format.h>

#include <algorithm>

#include "grammar/ddl.hpp"
#include "grammar/scan/characters.hpp"
#include "parser/ddl/side_effects.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/selection.hpp"
#include "pipeline/sinks/database/catalog.hpp"

namespace redoflow::database {
namespace {

using grammar::ddl::clause;
using grammar::ddl::clause_kind;

// Oracle gives the rows that exist a new column's default or identity, and logs no change for them.
bool may_fill_rows(const grammar::ddl::statement& statement, std::string_view sql) {
  const auto mentions = [&](std::string_view word) {
    return std::search(sql.begin(), sql.end(), word.begin(), word.end(),
                       [](char c, char upper) { return scan::to_upper(c) == upper; }) != sql.end();
  };
  return std::any_of(statement.clauses.begin(), statement.clauses.end(),
                     [](const clause& each) { return each.kind == clause_kind::add_column; }) &&
         (mentions("DEFAULT") || mentions("IDENTITY"));
}

}  // namespace

shared_table catalog::follow(const ddl_event& ddl) {
  bindings_.clear();
  // A definition cannot tell a renamed column from a dropped and an added one.
  const grammar::ddl::statement statement = grammar::ddl::read_statement(ddl.sql);
  if (ddl.kind == "create") return follow_create(ddl, statement);
  if (ddl.kind == "rename" && ddl.old_table != ddl.name.name) return follow_rename(ddl, statement);
  // An exchange is the only DDL with side effects that comes here.
  for (const table_name& other : find_side_effects(ddl.sql, {ddl.name.pdb, ddl.name.schema}).tables) {
    if (!options_.wanted->has_table(other.schema, other.name)) continue;
    report_difference({.source = other}, "its rows are exchanged with a partition of " + ddl.name.name,
                      "the replica still has them as they were. Cure: compare it with its source.");
  }

  const shared_table* known = find(ddl.name);
  if (known == nullptr) return ddl.definition ? create(ddl.name, ddl.definition.get()) : nullptr;
  if (ddl.kind == "drop") return drop(**known);
  return ddl.kind == "truncate" ? *known : follow_alter(**known, ddl, statement);
}

shared_table catalog::follow_create(const ddl_event& ddl, const grammar::ddl::statement& statement) {
  if (const shared_table* known = find(ddl.name)) {
    if (statement.if_not_exists) return *known;
    drop(**known);
  }
  if (statement.what == grammar::ddl::verb::flashback) {
    const shared_table* dropped = find({ddl.name.pdb, ddl.name.schema, statement.table.name}, true);
    if (dropped == nullptr && statement.new_name.empty()) dropped = find(ddl.name, true);
    if (dropped != nullptr) {
      replica_table restored = **dropped;
      restored.drop_number = 0;
      give_names(restored, ddl.name);
      take_given_key(restored, ddl.definition.get());
      return publish(std::move(restored));
    }
  }
  shared_table created = create(ddl.name, ddl.definition.get());
  if (statement.what == grammar::ddl::verb::flashback)
    warn(*created, "it comes back from the recycle bin with rows that the replica lacks.");
  return created;
}

shared_table catalog::follow_rename(const ddl_event& ddl, const grammar::ddl::statement& statement) {
  if (const shared_table* replaced = find(ddl.name)) drop(**replaced);
  const table_name old_name = {ddl.name.pdb, ddl.name.schema, std::string(ddl.old_table)};
  const shared_table* known = find(old_name);
  if (!options_.wanted->has_table(ddl.name.schema, ddl.name.name)) {
    report_difference({.source = old_name},
                      fmt::format("it is renamed to {}, which is not selected", ddl.name.name),
                      "the replica gets no more of its changes. Cure: select both names.");
    if (known == nullptr) return nullptr;
  } else if (!options_.wanted->has_table(old_name.schema, old_name.name)) {
    report_difference(
        {.source = ddl.name}, fmt::format("it is renamed from {}, which is not selected", old_name.name),
        "the replica lacks the changes made under that name. Cure: select both names, and start a "
        "new replica.");
  }
  if (known != nullptr) return follow_alter(**known, ddl, statement);
  return ddl.definition ? create(ddl.name, ddl.definition.get()) : nullptr;
}

shared_table catalog::follow_alter(replica_table changed, const ddl_event& ddl,
                                   const grammar::ddl::statement& statement) {
  if (ddl.name.name != changed.source.name) rename_table(changed, ddl);
  if (ddl.rows_affected) {
    report_breaking(changed, "a partition's rows come or go");
    warn(changed, "the replica still has a partition's rows as they were. Cure: compare it with its source.");
  }
  if (!ddl.followed) report_breaking(changed, "its DDL cannot be followed");
  for (const clause& each : statement.clauses) {
    if (each.kind == clause_kind::rename_column) rename_column(changed, each.columns.front(), each.new_name);
    if (each.kind != clause_kind::drop_columns && each.kind != clause_kind::set_unused) continue;
    for (const std::string& name : each.columns) drop_column(changed, name);
  }
  // Only those that the statement names, since the rest of the definition may be from an older dictionary.
  for (std::size_t i = 0; ddl.definition && i < ddl.definition->columns.size(); ++i) {
    const column& source = ddl.definition->columns[i];
    const auto names_it = [&](const clause& each) {
      return std::count(each.columns.begin(), each.columns.end(), source.name) != 0;
    };
    if (std::any_of(statement.clauses.begin(), statement.clauses.end(), names_it))
      take_column(changed, source);
  }
  follow_key(changed, ddl, statement);
  if (may_fill_rows(statement, ddl.sql)) {
    warn(
        changed,
        "a column is added with a default, which the redo does not give to the rows that exist, so they have "
        "NULL in the replica. Cure: update them there.");
  }
  return publish(std::move(changed));
}

void catalog::follow_key(replica_table& changed, const ddl_event& ddl,
                         const grammar::ddl::statement& statement) {
  const table* definition = ddl.definition.get();
  std::string doubted;  // A constraint that ends, and may be the key.
  for (const clause& each : statement.clauses) {
    const bool adds = each.kind == clause_kind::primary_key;
    if (!adds && each.kind != clause_kind::drop_constraint && each.kind != clause_kind::switch_constraint)
      continue;
    const bool ends = each.kind == clause_kind::drop_constraint || each.enabled == false;
    if (adds || ends) doubted = adds ? "" : each.constraint;
    take_key(changed, definition, true);
    if (definition != nullptr || !changed.given_key.empty()) continue;
    if (adds && !ends) {
      std::vector<std::string> names = each.columns;
      for (std::string& name : names) name = fmt::format("\"{}\"", name);
      set_key(changed, names, nullptr);
    } else if (ends && doubted.empty()) {
      set_key(changed, {}, nullptr);
    }
  }
  const bool knows_key_name = definition != nullptr && !definition->key_constraint.empty();
  if (doubted.empty() || knows_key_name || changed.key.empty() || !changed.given_key.empty()) return;
  warn(changed,
       fmt::format("constraint {} is dropped or disabled. The primary key's name is not known, so the "
                   "replica keeps merging by that key. Cure: if it was that one, name another with --key.",
                   doubted));
}

shared_table catalog::drop(replica_table changed) {
  report_breaking(changed, "it is dropped");
  for (const auto& [id, each] : tables_)
    changed.drop_number = std::max(changed.drop_number, each->drop_number + 1);
  changed.name = free_table_name(tables_, changed.name, ".dropped", sql_.name_bytes_max());
  return publish(std::move(changed));
}

// Columns are selected by their table's name too.
void catalog::rename_table(replica_table& changed, const ddl_event& ddl) {
  report_breaking(changed, "it is renamed to " + ddl.name.name);
  const table_name old_name = changed.source;
  give_names(changed, ddl.name);
  const selection& wanted = *options_.wanted;
  for (std::size_t i = 0; i < changed.columns.size(); ++i) {
    const std::string name = changed.columns[i].source_name;
    if (wanted.has_column(old_name, name) && !wanted.has_column(ddl.name, name))
      leave_selection(changed, name);
  }
  for (std::size_t i = 0; ddl.definition && i < ddl.definition->columns.size(); ++i) {
    const std::string& name = ddl.definition->columns[i].name;
    if (!wanted.has_column(old_name, name)) enter_selection(changed, name);
  }
  take_given_key(changed, ddl.definition.get());
}

// Its values would go stale.
void catalog::leave_selection(replica_table& changed, const std::string& column_name) {
  if (!find_column(changed, column_name)) return;
  report_difference(changed, fmt::format("a rename takes column {} out of the selection", column_name),
                    "only the journal keeps it. Cure: select it under both names.");
  drop_column(changed, column_name);
}

void catalog::enter_selection(const replica_table& changed, const std::string& column_name) {
  report_difference(changed, fmt::format("a rename brings column {} into the selection", column_name),
                    "the rows that exist lack its values. Cure: select it under both names, and start a new "
                    "replica.");
}

void catalog::rename_column(replica_table& changed, const std::string& from, const std::string& to) {
  const bool was_selected = options_.wanted->has_column(changed.source, from);
  const bool is_selected = options_.wanted->has_column(changed.source, to);
  if (was_selected && !is_selected) return leave_selection(changed, from);
  if (!was_selected && is_selected) enter_selection(changed, to);
  const std::optional<std::size_t> index = find_column(changed, from);
  if (!index || from == to) return;
  report_breaking(changed, fmt::format("column {} is renamed to {}", from, to));
  drop_column(changed, to);
  publish(changed);  // Its name must be free first.
  replica_column& renamed = changed.columns[*index];
  renamed.source_name = to;
  renamed.name.clear();
  renamed.name = column_name(changed, to);
  if (renamed.old_key_name.empty()) return;
  renamed.old_key_name.clear();
  renamed.old_key_name = column_name(changed, to, ".old");
}

void catalog::drop_column(replica_table& changed, const std::string& name) {
  const std::optional<std::size_t> index = find_column(changed, name);
  if (!index) return;
  report_breaking(changed, fmt::format("column {} is dropped", name));
  if (std::count(changed.key.begin(), changed.key.end(), *index) != 0) changed.key.clear();
  replica_column& dropped = changed.columns[*index];
  dropped.is_dropped = true;
  dropped.name = column_name(changed, name, ".dropped");
  if (!dropped.old_key_name.empty()) dropped.old_key_name = column_name(changed, dropped.name, ".old");
}

}  // namespace redoflow::database
