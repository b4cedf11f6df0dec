// The parallel stage formats each change that may belong to the row. The serial stage makes the choice, since
// only it knows which ROWID the row has at that time.
#include "tools/investigate/explain/row_history.hpp"

#include <map>
#include <set>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/dump/dump_source.hpp"

namespace redoflow {
namespace {

enum class relevance : std::uint8_t {
  has_row,    // Afterwards the row is at this ROWID.
  ends_row,   // It was deleted, or no longer fits.
  if_row_id,  // The named columns are not logged, so the ROWID decides.
  if_row_id_ends,
  ddl,
  ends_all_rows,
};

struct candidate {
  relevance what;
  std::string pdb;
  std::string row_id;
  std::string text;  // As it is shown.
};

class candidate_encoder final : public list_encoder<candidate> {
 public:
  candidate_encoder(const row_query& query, std::unique_ptr<record_format> shown)
      : query_(query), shown_(std::move(shown)) {}

  void add_change(const origin& from, const record& change, std::string_view row_id) override {
    const std::optional<relevance> what = relevance_of(change, row_id);
    if (!what) return;
    shown_->write_change(from, change, row_id, text_);
    append(*what, from, row_id);
  }

  bool add_ddl(const origin& from, const ddl_outcome& ddl, const table* after) override {
    shown_->write_ddl(from, ddl, after, text_);
    const bool empties = ddl.kind == ddl_kind::truncate || ddl.kind == ddl_kind::drop || ddl.rows_affected;
    append(empties ? relevance::ends_all_rows : relevance::ddl, from, {});
    return true;
  }

 private:
  std::optional<relevance> relevance_of(const record& change, std::string_view row_id) const {
    using answer = row_query::answer;
    const bool removes = change.op == operation::remove;
    const answer before =
        change.op == operation::insert ? answer::no : query_.fits(change, change.before, row_id);
    const answer after = removes ? answer::no
                         : change.op == operation::select_for_update
                             ? before
                             : query_.fits(change, change.after, row_id);
    if (after == answer::yes) return relevance::has_row;
    if (before == answer::yes) return after == answer::no ? relevance::ends_row : relevance::has_row;
    if (before == answer::no && after == answer::no) return std::nullopt;
    return after == answer::no ? relevance::if_row_id_ends : relevance::if_row_id;
  }

  void append(relevance what, const origin& from, std::string_view row_id) {
    out_->items.push_back(
        {what, std::string(from.source.text(row_text::pdb)), std::string(row_id), std::string(text_.view())});
    text_.clear();
  }

  const row_query& query_;
  std::unique_ptr<record_format> shown_;
  byte_buffer text_;
};

class history_writer {
 public:
  history_writer(byte_output& shown, std::uint64_t changes_max, row_history& found)
      : shown_(shown), changes_max_(changes_max), found_(found) {}

  void take(std::span<const candidate> candidates) {
    for (const candidate& each : candidates) {
      if (!found_.has_more && belongs(each.what, each.row_id, row_ids_by_pdb_[each.pdb]))
        shown_.write(each.text);
    }
  }

 private:
  bool belongs(relevance what, const std::string& row_id, std::set<std::string>& row_ids) {
    if (what == relevance::ends_all_rows) row_ids.clear();
    if (what == relevance::ddl || what == relevance::ends_all_rows) return true;
    if ((what == relevance::if_row_id || what == relevance::if_row_id_ends) && !row_ids.contains(row_id)) {
      // While the row is known to be at another ROWID, this change is another row's.
      if (row_id.empty() || row_ids.empty()) ++found_.untied;
      return false;
    }
    if (found_.changes == changes_max_) {
      found_.has_more = true;
      return false;
    }
    ++found_.changes;
    if (what == relevance::ends_row || what == relevance::if_row_id_ends) {
      row_ids.erase(row_id);
    } else if (!row_id.empty()) {
      row_ids.insert(row_id);
    }
    return true;
  }

  byte_output& shown_;
  const std::uint64_t changes_max_;
  row_history& found_;
  // By container, since clones share their ROWIDs. Several rows fit when the named columns are not a key.
  std::map<std::string, std::set<std::string>> row_ids_by_pdb_;
};

// trace_row() replaces --table by the row's table, which must not widen the user's selection.
void check_table_is_selected(const selection_options& selecting, std::string_view name) {
  if (selecting.tables.empty()) return;
  const std::size_t dot = name.find('.');
  if (dot != std::string_view::npos &&
      selection(selecting).has_table(name.substr(0, dot), name.substr(dot + 1)))
    return;
  throw usage_error("--row: " + std::string(name) +
                    " is not among the tables that --table selects. Cure: write the row's table as "
                    "SCHEMA.TABLE, and add that to --table or leave --table out.");
}

}  // namespace

row_history trace_row(run_options options, const run_watcher& watcher, const row_query& query,
                      std::uint64_t changes_max, const format_maker& make_shown, byte_output& out) {
  check_table_is_selected(options.selecting, query.table());
  options.selecting.tables = {query.table_pattern()};
  options.skip_errors = options.allow_gaps = true;
  row_history found;
  history_writer history(out, changes_max, found);
  list_sink<candidate> candidates(
      [&](const selection& wanted) { return std::make_unique<candidate_encoder>(query, make_shown(wanted)); },
      [&](std::span<candidate> next) { history.take(next); });
  dump_source input(options);
  found.run = run(options, input, watcher.with(candidates));
  return found;
}

}  // namespace redoflow
