#include "tools/investigate/undo/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/dump/dump_source.hpp"
#include "tools/investigate/undo/preconditions.hpp"
#include "tools/investigate/undo/reversal.hpp"
#include "tools/investigate/undo/steps.hpp"

namespace redoflow::undo {
namespace {

// EXITCOMMIT is on unless told otherwise, and would commit when the user quits.
constexpr std::string_view settings = R"(set define off
set escape off
set feedback off
set autocommit off
set exitcommit off
whenever oserror exit failure rollback
whenever sqlerror exit failure rollback

)";

constexpr std::string_view ending = R"(
whenever sqlerror continue none
whenever oserror continue none
set feedback on
prompt Undone, but not committed. Check the rows, then COMMIT or ROLLBACK.
)";

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

struct target_facts {
  step_head last;
  std::uint64_t steps = 0;
  std::uint64_t reversals = 0;
};

// The serial stage: keeps the targets' reversals, and watches what comes after them.
class step_reader {
 public:
  step_reader(const run_options& options, const request& asked, spool& blocks)
      : asked_(asked), files_(input_names(options)), blocks_(blocks), touched_(options.memory_limit) {}

  void read(std::span<const step> steps) {
    texts_.clear();
    for (const step& next : steps) {
      if (next.head.is_target) {
        take(next);
      } else if (touched_.may_hold(next.head)) {
        watch(next);
      }
    }
    reversed_.clear();
    std::for_each(texts_.rbegin(), texts_.rend(), [&](std::string_view text) { reversed_.append(text); });
    blocks_.write(reversed_.view());
  }

  bool knows_each_row() const { return touched_.is_exact(); }

  std::map<xid, target_facts> targets;
  preconditions needed;
  bool has_short_year = false;
  bool has_local_time = false;
  bool has_repair = false;
  bool has_wide_names = false;
  std::uint64_t later_changes = 0;
  std::string first_later;

 private:
  void watch(const step& later) {
    if (later_changes++ == 0) first_later = describe(later);
    const auto compared = compared_by_deletes_.find(later.head.table);
    if (asked_.is_partial || compared == compared_by_deletes_.end()) return;
    for (std::string_view rest = later.columns; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      const std::string name(rest.substr(0, rest.find('\n')));
      if (compared->second.find('\n' + name + '\n') != std::string::npos) continue;
      throw run_failure(fmt::format(
          "{}, column {}: this later change set a new column of a row that the script would delete. Cure: "
          "check the row, and give --partial.",
          describe(later), name));
    }
  }

  void take(const step& next) {
    const row& place = next.head.place;
    if (next.head.is_refused) throw run_failure(describe(next).append(next.text));
    target_facts& own = targets[next.head.transaction.value_or(0)];
    if (own.steps > 0 && (place.seq <= own.last.place.seq || place.commit_scn != own.last.place.commit_scn)) {
      throw run_failure(describe(next) +
                        ": this XID commits a second time. Cure: give dumps that do not overlap, or choose "
                        "one commit with --pdb, or --from-scn and --to-scn.");
    }
    own.last = next.head;
    ++own.steps;
    if (next.text.empty()) return;
    if (next.head.restores_short_year && !asked_.has_year_pivot) {
      throw run_failure(
          describe(next) +
          ": an old value has a year of two digits, so its century is not known. Cure: mine "
          "again with `redoflow sql dump`, or give the earliest possible year as --year-pivot.");
    }
    if (!touched_.add(next.head)) {
      throw run_failure(describe(next) +
                        ": one statement moved keys past each other, which cannot be reversed a row at a "
                        "time. Cure: reverse it by hand, and leave the table out with --exclude-table and "
                        "--partial.");
    }
    try {
      needed.require_container(next.pdb);
      needed.add_reversal(next.schema, next.table, next.head.op, next.null_columns);
    } catch (const refusal& error) {
      throw run_failure(describe(next) + error.message);
    }
    ++own.reversals;
    if (next.head.op == operation::insert)
      compared_by_deletes_.try_emplace(next.head.table, "\n" + std::string(next.columns));
    texts_.push_back(next.text);
    has_short_year = has_short_year || next.head.has_short_year;
    has_local_time = has_local_time || next.head.has_local_time;
    has_repair = has_repair || next.head.is_repaired;
    has_wide_names = has_wide_names || std::any_of(next.text.begin(), next.text.end(),
                                                   [](unsigned char c) { return c >= 0x80; });
  }

  std::string describe(const step& next) const {
    const row& place = next.head.place;
    return describe_row(files_[place.file], place) + ", table " + dotted_name(next.schema, next.table);
  }

  const request& asked_;
  std::vector<std::string> files_;
  spool& blocks_;
  touched_rows touched_;
  // For each table that the script deletes from: the columns that it compares, each between line ends.
  std::map<std::uint64_t, std::string> compared_by_deletes_;
  std::vector<std::string_view> texts_;
  byte_buffer reversed_;
};

// A bad row stops the run only if it is a target's.
class reject_encoder final : public list_encoder<std::string> {
 public:
  explicit reject_encoder(const std::set<xid>& targets) : targets_(targets) {}

  void add_raw(std::span<const origin> rows, std::string_view error) override {
    if (const std::optional<xid> id = rows.front().transaction_id(); id && targets_.contains(*id))
      out_->items.emplace_back(error);
  }

 private:
  const std::set<xid>& targets_;
};

// The replay reads every table and column, to find the changes that the user's selection would hide.
void widen(selection_options& selecting) {
  if (!selecting.tables.empty()) selecting.tables = {"%.%"};
  selecting.excluded_tables = selecting.columns = selecting.excluded_columns = {};
  selecting.operations = selection_options{}.operations;
}

bool hides_later_changes(const selection_options& selecting) {
  const selection wanted(selecting);
  return selecting.to_scn || !selecting.to_time.empty() || !wanted.has_operation(operation::insert) ||
         !wanted.has_operation(operation::update) || !wanted.has_operation(operation::remove);
}

void check_is_whole(const target_facts& found, const counts& totals, xid target) {
  const step_head& last = found.last;
  const auto refuse = [&](std::string_view cause, std::string_view cure) {
    throw run_failure(fmt::format("XID {:016X}: {}. Cure: {}, or give --partial to undo what is there.",
                                  target, cause, cure));
  };
  if (!last.saw_start)
    refuse("its START is missing, so its first changes may be too",
           "mine from an earlier SCN and keep the START rows");
  if (totals[counter::changes_without_text] > 0 && last.rows_in_transaction != found.steps)
    refuse("a change with no SQL_REDO text may be one of its own", "see `redoflow explain`");
  if (totals[counter::gaps] > 0) refuse("the redo has a gap, which may hide its changes", "mine every log");
}

}  // namespace

script::script(run_options options, const request& asked) : blocks_(options.spill_folder) {
  const selection given(options.selecting);
  if (!asked.is_partial) widen(options.selecting);
  options.skip_errors = true;

  step_reader found(options, asked, blocks_);
  list_sink<step> steps(
      [&](const selection& wanted) {
        return make_step_encoder(asked.targets, wanted, asked.is_partial ? nullptr : &given, options.parsing);
      },
      [&](std::span<step> next) { found.read(next); });
  list_sink<std::string> rejects(
      [&](const selection&) { return std::make_unique<reject_encoder>(asked.targets); },
      [](std::span<std::string> errors) {
        if (!errors.empty()) throw run_failure(errors.front());
      });
  dump_source input(options);
  const run_result result = run(options, input,
                                {.records = steps,
                                 .rejects = &rejects,
                                 .log = asked.log,
                                 .progress = asked.progress,
                                 .warns_of_rejects = false,
                                 .skip_cure = " and --partial"});
  if (result.failure) throw run_failure(*result.failure);
  std::uint64_t reversals = 0;
  bool lacks_start = false;
  bool lacks_commit = false;
  for (const xid target : asked.targets) {
    const target_facts& own = found.targets[target];
    if (own.reversals == 0) {
      throw run_failure(
          fmt::format("XID {:016X}: the input has no committed change of it that is selected. Cure: check "
                      "the XID and the "
                      "selection; a transaction that is open or rolled back needs no undo.",
                      target));
    }
    if (!asked.is_partial) check_is_whole(own, result.totals, target);
    reversals += own.reversals;
    lacks_start = lacks_start || !own.last.saw_start;
    lacks_commit = lacks_commit || (options.assume_committed && own.last.place.commit_scn == 0);
  }

  if (found.has_local_time && options.parsing.db_time_zone == parser_options{}.db_time_zone)
    found.needed.require_database_in_utc();
  preconditions_ = found.needed.blocks();
  // A comment holds nothing that a user wrote, since SQL*Plus would act on some of that.
  heading_ = fmt::format("-- Reverses {} of transaction {:016X}, newest first. It commits nothing.\n",
                         counted(reversals, "change"), fmt::join(asked.targets, "\n-- and of transaction "));
  const auto caution = [&](const std::string& text, const std::string& detail = "") {
    heading_ += "-- Warning: " + text + "\n";
    asked.log.warn(text + detail);
  };
  if (asked.is_partial) caution("with --partial, a part of the transaction may stay as it is.");
  if (lacks_start) caution("the input does not show its START, so it may have earlier changes.");
  if (lacks_commit)
    caution("the input does not show its COMMIT, so it may have later changes, or have rolled back.");
  if (found.has_repair) caution("some old values or keys were read with --repair-quotes, which is a guess.");
  if (found.has_local_time) {
    caution("a TIMESTAMP WITH LOCAL TIME ZONE that names no zone is taken to be in --db-time-zone.",
            " That is " + options.parsing.db_time_zone + ".");
  }
  if (found.has_short_year) {
    caution(fmt::format("some years have two digits, and are taken to be from {} to {}.",
                        options.parsing.year_pivot, options.parsing.year_pivot + 99));
  }
  if (found.has_wide_names) caution("some names are not ASCII, so NLS_LANG must end in .AL32UTF8.");
  if (const std::uint64_t unread = result.totals[counter::rejected]; unread > 0)
    caution(counted(unread, "row") + " of other transactions could not be read, and may be later changes.");
  if (hides_later_changes(options.selecting))
    caution("--to-scn, --to-time or --operations may hide later changes to the same rows.");
  if (found.later_changes > 0) {
    caution(
        fmt::format("{} touched the same {}. The script fails on a row that is not as it was left.",
                    counted(found.later_changes, "later change"), found.knows_each_row() ? "rows" : "tables"),
        " The first is at " + found.first_later + ".");
  }
}

void script::write(byte_output& out) {
  out.write(heading_ + std::string(settings) + preconditions_);
  byte_buffer room;
  for (std::size_t index = blocks_.size(); index-- > 0;) out.write(blocks_.read(index, room));
  out.write(ending);
}

}  // namespace redoflow::undo
