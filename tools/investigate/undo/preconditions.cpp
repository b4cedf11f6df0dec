#include "tools/investigate/undo/preconditions.hpp"

#include <fmt/format.h>

#include "tools/investigate/undo/oracle_literal.hpp"
#include "tools/investigate/undo/reversal.hpp"

namespace redoflow::undo {
namespace {

// Otherwise 'abc' may equal 'ABC', and Oracle guesses at a time in the hour that is repeated in autumn.
constexpr std::string_view session_block = R"(begin
  execute immediate 'alter session set nls_comp = binary error_on_overlap_time = true';
end;
/
)";

constexpr std::string_view container_block = R"(begin
  if upper(sys_context('USERENV', 'CON_NAME')) <> upper({}) then
    raise_application_error(-20002, 'the transaction ran in another container');
  end if;
end;
/
)";

constexpr std::string_view utc_block = R"(begin
  if tz_offset(dbtimezone) not like '+00:00%' then
    raise_application_error(-20002, 'make the script again with --db-time-zone ' || dbtimezone);
  end if;
end;
/
)";

constexpr std::string_view trigger_check = R"(  for hit in (select trigger_name from all_triggers
    where table_owner = {} and table_name = {} and status = 'ENABLED'
      and regexp_like(triggering_event, '{}')) loop
    raise_application_error(-20003, 'disable trigger ' || hit.trigger_name || ', which would fire again');
  end loop;
)";

constexpr std::string_view cascade_check =
    R"(  for hit in (select c.constraint_name from all_constraints c, all_constraints p
    where p.owner = {} and p.table_name = {} and c.status = 'ENABLED'
      and c.r_owner = p.owner and c.r_constraint_name = p.constraint_name and c.delete_rule <> 'NO ACTION') loop
    raise_application_error(-20003, 'disable foreign key ' || hit.constraint_name || ', whose ON DELETE would change other rows');
  end loop;
)";

// From 12c on, adding a nullable column with a default writes nothing to the rows. A hidden column before it
// says which rows have a value of their own, and the redo may give NULL for the others.
constexpr std::string_view default_check =
    R"(  for hit in (select c.column_name from all_tab_cols c, all_tab_cols g
    where c.owner = {} and c.table_name = {} and c.default_length > 0
      and g.owner = c.owner and g.table_name = c.table_name and g.internal_column_id < c.internal_column_id
      and g.column_name like 'SYS_NC%$' and g.data_type = 'RAW' and g.virtual_column = 'NO'
      and ({})) loop
    raise_application_error(-20003, 'NULL may stand for the default of ' || hit.column_name
      || '; leave it out with --exclude-columns and --partial, and restore it by hand');
  end loop;
)";

std::string name_literal(std::string_view name) {
  static const column text_column = make_column("NAME", "VARCHAR2");
  try {
    return literal_of(
        {.data = name.data(), .size = static_cast<std::uint32_t>(name.size()), .kind = value_kind::text},
        text_column);
  } catch (const inexact_value&) {
    throw refusal{": a name is not Unicode text. Cure: give the file's character set with --encoding."};
  }
}

}  // namespace

void preconditions::require_container(std::string_view pdb) {
  constexpr std::size_t name_bytes_max = 128;
  if (pdb.empty()) return;
  if (pdb.size() > name_bytes_max)
    throw refusal{
        ": the container's name is longer than Oracle allows. Cure: check the export's SRC_CON_NAME."};
  const std::string literal = name_literal(pdb);
  if (!container_.empty() && container_ != literal) {
    throw refusal{
        ": the transactions ran in different containers, and a script runs in one. Cure: make a script for "
        "each, with --pdb."};
  }
  container_ = literal;
}

void preconditions::add_reversal(std::string_view schema, std::string_view table, operation reversed,
                                 std::span<const std::string> null_columns) {
  table_use& use = tables_[{name_literal(schema), name_literal(table)}];
  use.statements.insert(reversed == operation::insert   ? "DELETE"
                        : reversed == operation::remove ? "INSERT"
                                                        : "UPDATE");
  for (const std::string& name : null_columns) use.null_columns.insert(name_literal(name));
}

std::string preconditions::blocks() const {
  std::string text(session_block);
  if (!container_.empty()) text += fmt::format(container_block, container_);
  if (needs_utc_) text += utc_block;
  for (const auto& [name, use] : tables_) {
    const auto& [schema, table] = name;
    text += "begin\n" + fmt::format(trigger_check, schema, table, fmt::join(use.statements, "|"));
    if (use.statements.contains("DELETE")) text += fmt::format(cascade_check, schema, table);
    if (!use.null_columns.empty()) {
      // An IN list holds only 1000 names.
      text += fmt::format(
          default_check, schema, table,
          fmt::format("c.column_name = {}", fmt::join(use.null_columns, "\n        or c.column_name = ")));
    }
    text += "end;\n/\n";
  }
  return text + "\n";
}

}  // namespace redoflow::undo
