#include "pipeline/sources/oracle/logminer/table_names.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "parser/ddl/ddl.hpp"
#include "pipeline/model/ledger.hpp"

namespace redoflow::capture {
namespace {

constexpr std::uint64_t not_asked_yet = std::numeric_limits<std::uint64_t>::max();

// Whether the SQL of this operation names its table. A piece of a large value holds only the user's data.
bool names_its_table(std::string_view code) {
  constexpr std::string_view codes[] = {"1", "2", "3", "9", "25", "68", "91"};
  return std::find(std::begin(codes), std::end(codes), code) != std::end(codes);
}

// The table's rows then have the id of a partition or of an index.
bool may_create_other_objects(const std::string& sql) {
  static const RE2 clause(R"((?i)\b(partition|organization)\b)", RE2::Latin1);
  return RE2::PartialMatch(sql, clause);
}

}  // namespace

table_names::table_names(const position& from, const selection& wanted, row_spool& out)
    : wanted_(wanted), out_(out), start_scn_(from.start_scn), tables_(from.objects) {
  index();
}

void table_names::index() {
  by_id_.clear();
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const named_objects& each = tables_[i];
    for (const std::uint64_t id : each.ids) by_id_[id] = i;
    if (wanted_.has_table(each.schema, each.name))
      selected_ids_.insert(selected_ids_.end(), each.ids.begin(), each.ids.end());
  }
  std::sort(selected_ids_.begin(), selected_ids_.end());
  selected_ids_.erase(std::unique(selected_ids_.begin(), selected_ids_.end()), selected_ids_.end());
}

void table_names::take(const fetched_row& row) {
  const bool is_first_piece = !std::exchange(is_continued_, row[dump_column::csf] == "1");
  const std::string_view code = row[dump_column::operation_code];
  if (code == "5") {
    if (is_first_piece) sql_.clear();
    sql_ += row[dump_column::sql_redo];
    if (!is_continued_) follow(row);
    return out_.add(row);
  }
  const std::string_view given = row[dump_column::table_name];
  const auto found = given.empty() ? by_id_.end() : by_id_.find(number_of(row[dump_column::data_obj]));
  if (found == by_id_.end()) return spool_change(row);
  named_objects& known = tables_[found->second];
  // No rename changes the owner. The pipeline finds the table of "UNKNOWN"."OBJ# n" by itself.
  if (given == known.name || row[dump_column::seg_owner] != known.schema || given.starts_with("OBJ# "))
    return spool_change(row);

  if (known.renamed_by == 0) known.renamed_by = not_asked_yet;
  fetched_row renamed = row;
  renamed[dump_column::table_name] = known.name;
  if (is_first_piece && names_its_table(code)) {
    const std::string owner = quoted_name(known.schema) + ".";
    const std::string later = owner + quoted_name(given);
    sql_ = row[dump_column::sql_redo];
    if (const std::size_t at = sql_.find(later); at != std::string::npos)
      sql_.replace(at, later.size(), owner + quoted_name(known.name));
    renamed[dump_column::sql_redo] = sql_;
  }
  spool_change(renamed);
}

void table_names::spool_change(const fetched_row& row) {
  const auto is_its_table = [&](const table_name& each) {
    return each.name == row[dump_column::table_name] && each.schema == row[dump_column::seg_owner];
  };
  if (first_newcomer_scn_ == 0 && std::any_of(newcomers_.begin(), newcomers_.end(), is_its_table))
    first_newcomer_scn_ = std::max(number_of(row[dump_column::scn]), number_of(row[dump_column::commit_scn]));
  out_.add(row);
}

void table_names::follow(const fetched_row& ddl) {
  const std::uint64_t scn = number_of(ddl[dump_column::scn]);
  if (scn <= start_scn_) return;
  dictionary none;  // Only the names matter.
  const ddl_outcome done =
      apply_ddl(none, sql_, {.owner = ddl[dump_column::seg_owner], .table = ddl[dump_column::table_name]});
  const bool renames = done.kind == ddl_kind::rename;
  if (!renames && done.kind != ddl_kind::create && done.kind != ddl_kind::drop) return;

  const table_name& name = done.table;
  const std::string& old_name = renames ? done.old_table : name.name;
  const auto known = std::find_if(tables_.begin(), tables_.end(), [&](const named_objects& each) {
    return each.name == old_name && each.schema == name.schema && each.known_from < scn;
  });
  const bool is_known = known != tables_.end();
  const bool is_selected =
      wanted_.has_table(name.schema, old_name) || wanted_.has_table(name.schema, name.name);
  if (is_selected && done.kind != ddl_kind::create && !(is_known && known->has_one_id)) {
    warnings_.push_back(fmt::format(
        "{} was {} at SCN {}. If the capture was behind then, changes from before may be missing, or under a "
        "later name. Cure: compare any copy with its source, or take the tables anew with --resnapshot.",
        dotted_name(name.schema, old_name), renames ? "renamed" : "dropped", scn));
  }
  if (is_selected && !wanted_.has_table(name.schema, old_name)) newcomers_.push_back(name);
  if (!is_known && !is_selected) return;
  if (is_known && renames) {
    known->name = name.name;
    known->renamed_by = 0;
  } else {
    if (done.kind != ddl_kind::drop)
      give_name(number_of(ddl[dump_column::data_obj]), name, !renames && !may_create_other_objects(sql_),
                scn);
    std::erase_if(tables_, [&](const named_objects& each) {
      return each.name == name.name && each.schema == name.schema && each.known_from < scn;
    });
  }
  index();
}

// After a start in the past, the id may be known already, under today's name.
void table_names::give_name(std::uint64_t id, const table_name& name, bool has_one_id, std::uint64_t scn) {
  if (id == 0) return;
  const auto found = by_id_.find(id);
  named_objects& table = found != by_id_.end()
                             ? tables_[found->second]
                             : tables_.emplace_back(named_objects{.ids = {id}, .has_one_id = has_one_id});
  table.schema = name.schema;
  table.name = name.name;
  table.known_from = scn;
  table.renamed_by = 0;
}

// DBMS_REDEFINITION, for one, swaps names with no DDL that shows.
std::vector<named_objects> table_names::finish(server& from, std::uint64_t last_scn) {
  std::erase_if(tables_, [&](named_objects& each) {
    if (each.renamed_by == not_asked_yet)
      each.renamed_by = number_of(from.root().first_row({"SELECT CURRENT_SCN FROM V$DATABASE"}, 1)[0]);
    if (each.renamed_by == 0 || each.renamed_by >= last_scn) return false;
    warnings_.push_back(fmt::format(
        "{} got another name before SCN {}, but no DDL shows when. Changes up to SCN {} have kept the old "
        "one. Cure: compare any copy with its source, or take the tables anew with --resnapshot.",
        dotted_name(each.schema, each.name), each.renamed_by, last_scn));
    return true;
  });
  return std::move(tables_);
}

void record_objects(const std::vector<const table*>& definitions, std::uint64_t scn,
                    std::vector<named_objects>& tables) {
  std::set<std::pair<std::string_view, std::string_view>> names;
  for (const table* each : definitions) names.emplace(each->name.schema, each->name.name);
  std::erase_if(tables, [&](const named_objects& each) { return names.contains({each.schema, each.name}); });
  for (const table* each : definitions)
    tables.push_back(
        {each->name.schema, each->name.name, each->object_ids, each->object_ids.size() == 1, scn});
}

}  // namespace redoflow::capture
