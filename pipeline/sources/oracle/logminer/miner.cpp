#include "pipeline/sources/oracle/logminer/miner.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {
namespace {

// DBMS_LOGMNR's constants, which only PL/SQL can name.
constexpr int new_list = 1;
constexpr int add_to_list = 3;
constexpr int committed_data_only = 2;
constexpr int ddl_dict_tracking = 8;
constexpr int dict_from_online_catalog = 16;
constexpr int dict_from_redo_logs = 32;
constexpr int no_rowid_in_stmt = 2048;

// Ends the window after a few logs of each thread. After a leap of the SCN it could span any number of them.
std::uint64_t end_of_some_logs(const std::vector<redo_log>& listed, std::uint64_t first_scn,
                               std::uint64_t last_scn) {
  constexpr int logs_max = 4;
  std::map<std::uint64_t, int> counts;
  for (const redo_log& log : listed) {
    if (log.next_scn > first_scn + 1 && ++counts[log.thread] == logs_max)
      last_scn = std::min(last_scn, log.next_scn - 1);
  }
  return last_scn;
}

// LogMiner needs the start of a transaction to name its user and to piece its large values together, so it
// reads from there, as far as the window's own logs go back.
std::uint64_t earliest_useful_scn(const std::vector<redo_log>& logs, const position& at) {
  std::uint64_t scn = at.watermark;
  for (const redo_log& log : logs) {
    if (log.first_scn <= at.next_scn) scn = std::max(scn, log.first_scn);
  }
  return std::min(scn, at.next_scn);
}

// A thread of which nothing has been taken gets "0", which lies before every RS_ID.
std::vector<taken_record> furthest_of_each(const redo_threads& threads, const position& at) {
  std::vector<taken_record> records;
  for (const redo_thread& thread : threads.all) {
    taken_record& last = records.emplace_back(taken_record{std::to_string(thread.number), "0"});
    for (const taken_record& each : at.furthest) {
      if (each.of == last.of && !each.record.empty()) last = each;
    }
  }
  return records;
}

}  // namespace

std::optional<mined_window> miner::mine(server& from, const redo_threads& threads, std::uint64_t limit,
                                        capture_end& end, position& at, row_spool& out) {
  const auto began = std::chrono::steady_clock::now();
  at.dictionary_scn = chosen_.uses_redo_dictionary ? dictionary_scn(from, at.first_change_scn()) : 0;
  const std::vector<redo_log> listed = list_logs(from, threads, at.restart_scn());
  limit = std::min({limit, end.scn, threads.flushed_scn});
  std::uint64_t last_scn =
      end_of_some_logs(listed, at.next_scn, at.next_scn + std::min(size_.scns(), limit - at.next_scn));
  if (last_scn + 1 == limit) ++last_scn;  // Or the newest SCN would wait for a later one.
  tried_scns_ = last_scn - at.next_scn;

  const std::uint64_t started_to = std::max(last_scn, at.next_scn + 1);  // LogMiner takes no single SCN.
  const std::vector<redo_log> logs = logs_covering(from, threads, listed, at.restart_scn(), started_to);
  start(from, logs,
        chosen_.is_committed_only ? std::min(at.watermark, at.next_scn) : earliest_useful_scn(logs, at),
        started_to);

  contents_filter filter = {at.next_scn, last_scn, furthest_of_each(threads, at)};
  const bool goes_by_ids = !chosen_.uses_redo_dictionary && !wanted_.tables.empty();
  std::optional<table_names> names;
  std::optional<window_rows> rows;
  for (bool is_whole = false; !is_whole;) {
    out.clear();
    rows.emplace(at, last_scn, names.emplace(at, selected_, out));
    if (goes_by_ids && filter.object_ids.empty()) filter.object_ids = names->selected_ids();
    if (!read(from, filter, end, *rows)) {
      out.clear();
      return std::nullopt;
    }
    if (goes_by_ids && names->selected_ids().size() > filter.object_ids.size()) {
      // DDL has brought in a table whose rows the server may have left out, under a later name.
      filter.object_ids = names->selected_ids();
    } else if (chosen_.takes_snapshots && names->first_newcomer_scn() > at.next_scn) {
      // A table was renamed into the selection. Its snapshot will hold these rows, so end before the first.
      filter.last_scn = last_scn = std::min(last_scn, names->first_newcomer_scn()) - 1;
    } else {
      is_whole = true;
    }
  }
  if (is_any_overwritten(from, logs)) {
    out.clear();
    size_.shrink(2 * tried_scns_);
    return std::nullopt;
  }

  at.objects = names->finish(from, last_scn);
  size_.learn(tried_scns_, out.bytes(), std::chrono::steady_clock::now() - began);
  const bool reaches_newest = last_scn == threads.flushed_scn;
  at.edge = reaches_newest ? rows->edge() : std::vector<taken_record>();
  at.furthest = rows->furthest();
  at.next_scn = reaches_newest ? last_scn : last_scn + 1;
  return mined_window{reaches_newest, rows->last_time(),
                      chosen_.uses_redo_dictionary ? std::vector<std::string>() : names->warnings(),
                      names->newcomers()};
}

// False when the window has to end sooner.
bool miner::read(server& from, const contents_filter& filter, capture_end& end, window_rows& rows) {
  const dump_column ordered_by = chosen_.is_committed_only ? dump_column::commit_scn : dump_column::scn;
  bool has_had_row = false;
  return read_contents(from, chosen_, wanted_, filter, [&](const fetched_row& row) {
    if (!row[ordered_by].empty() && !std::exchange(has_had_row, true)) {
      const std::uint64_t scn = std::max(number_of(row[ordered_by]), filter.first_scn);
      if (size_.cut_to_limit(tried_scns_, scn - filter.first_scn)) return false;
    }
    const std::uint64_t commit_scn =
        row[dump_column::operation_code] == "7" ? number_of(row[dump_column::scn]) : 0;
    if (commit_scn > filter.last_scn) return true;
    if (commit_scn != 0 && end.excludes(commit_scn, row[dump_column::timestamp])) return false;
    rows.take(row);
    return true;
  });
}

// Each start sees the redo that has been written by then. The server's memory grows until a session ends.
void miner::start(server& from, const std::vector<redo_log>& logs, std::uint64_t first_scn,
                  std::uint64_t last_scn) {
  const auto now = std::chrono::steady_clock::now();
  if (logs != registered_ || now - registered_at_ > std::chrono::minutes(15)) {
    if (!registered_.empty()) end_session(from);
    for (const redo_log& log : logs) {
      from.root().execute({fmt::format("{{CALL DBMS_LOGMNR.ADD_LOGFILE(?, {})}}",
                                       &log == logs.data() ? new_list : add_to_list),
                           {log.file}});
    }
    registered_ = logs;
    registered_at_ = now;
  }
  const int options =
      no_rowid_in_stmt + (chosen_.is_committed_only ? committed_data_only : 0) +
      (chosen_.uses_redo_dictionary ? dict_from_redo_logs + ddl_dict_tracking : dict_from_online_catalog);
  from.root().execute({fmt::format("{{CALL DBMS_LOGMNR.START_LOGMNR(?, ?, NULL, NULL, NULL, {})}}", options),
                       {std::to_string(first_scn), std::to_string(last_scn)}});
}

void miner::end_session(server& from) {
  constexpr int no_session = 1307;
  registered_.clear();
  succeeds([&] { from.root().execute({"{CALL DBMS_LOGMNR.END_LOGMNR()}"}); }, {no_session});
}

}  // namespace redoflow::capture
