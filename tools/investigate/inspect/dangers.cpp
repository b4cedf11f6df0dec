#include "tools/investigate/inspect/dangers.hpp"

#include <algorithm>
#include <optional>

namespace redoflow {
namespace {

struct danger_type {
  danger_kind kind;
  std::string_view name;
  severity level;
  std::string_view unit;
  std::string_view summary;
  std::string_view cure;  // For a message that has none.
};

constexpr std::string_view better_masks = "mine with the NLS formats of `redoflow sql dump`.";
constexpr std::string_view whole_dictionary =
    "give --dictionary the export that `redoflow sql dictionary` makes.";

constexpr danger_type danger_types[] = {
    {danger_kind::refused, "refused", severity::stops, "", "Reading stopped early, and so does this report",
     "mend what the message names, and run again."},
    {danger_kind::no_commits, "no_commits", severity::stops, "", "No transaction ends", ""},
    {danger_kind::gap, "gap", severity::stops, "gap", "Redo is missing",
     "mine again with every log, or go on regardless with --allow-gaps."},
    {danger_kind::bad_rows, "bad_rows", severity::stops, "change", "Committed changes cannot be read",
     "set them aside with --on-error skip --rejects FILE."},
    {danger_kind::missing_column, "missing_column", severity::misleads, "", "The export lacks columns",
     "export V$LOGMNR_CONTENTS as `redoflow sql dump` shows."},
    {danger_kind::out_of_order, "out_of_order", severity::misleads, "time", "Commits go back in SCN",
     "export without ORDER BY, and name each dump as a file of its own."},
    {danger_kind::missing_start, "missing_start", severity::misleads, "transaction",
     "Some work began before the input", ""},
    {danger_kind::no_text, "no_text", severity::misleads, "change", "Changes have no text",
     "unless the table is temporary, mine again with supplemental logging and a dictionary that knows it."},
    {danger_kind::unnamed_filtered, "unnamed_filtered", severity::misleads, "row",
     "The table filter drops rows that it cannot name",
     "if a selected table has newer partitions than the dictionary, export that again."},
    {danger_kind::unseen_ddl, "unseen_ddl", severity::misleads, "statement",
     "Rows come or go with no change to show it", "load these tables anew wherever you keep a copy."},
    {danger_kind::ddl_not_followed, "ddl_not_followed", severity::misleads, "statement",
     "DDL cannot be followed", ""},
    {danger_kind::lost_time_of_day, "lost_time_of_day", severity::misleads, "change",
     "A date mask drops the time of day", better_masks},
    {danger_kind::lost_century, "lost_century", severity::misleads, "change",
     "Years have two digits, so their century is a guess",
     "mine with the NLS formats of `redoflow sql dump`, or choose the hundred years with --year-pivot."},
    {danger_kind::lost_row_time, "lost_row_time", severity::misleads, "",
     "Every row's TIMESTAMP is midnight, so its mask has most likely dropped the time",
     "export it as TO_CHAR(TIMESTAMP, 'YYYY-MM-DD HH24:MI:SS')."},
    {danger_kind::key_not_logged, "key_not_logged", severity::misleads, "change",
     "Where clauses lack a key, so a copy cannot find the row",
     "ALTER TABLE ... ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS, or (ALL) where there is none. That "
     "mends only the redo written afterwards."},
    {danger_kind::unavailable, "unavailable", severity::misleads, "change", "The redo lacks some values",
     "read those columns from the database, or leave them out with --exclude-columns."},
    {danger_kind::unnamed_table, "unnamed_table", severity::misleads, "change",
     "LogMiner could not name some tables, so their values stay bytes", whole_dictionary},
    {danger_kind::not_in_dictionary, "not_in_dictionary", severity::misleads, "",
     "The dictionary lacks tables or columns", whole_dictionary},
    {danger_kind::other, "other", severity::misleads, "", "Replay warns", "see the message."},
    {danger_kind::still_open, "still_open", severity::note, "transaction",
     "Some work is still open, so it is not emitted",
     "add the next dump, or replay with --state, which keeps them for it."},
    {danger_kind::no_dictionary, "no_dictionary", severity::note, "",
     "With no dictionary, numbers stay strings and keys are not known", whole_dictionary},
};

// Goes by the first word of the warning's key. Empty for what the inspection reports itself, in more detail.
std::optional<danger_kind> kind_of(const warning& said) {
  const std::string_view topic = std::string_view(said.key).substr(0, said.key.find(' '));
  if (topic == "columns" || topic == "time") return std::nullopt;
  constexpr std::pair<std::string_view, danger_kind> by_topic[] = {
      {"commits", danger_kind::no_commits},
      {"gap", danger_kind::gap},
      {"rejected", danger_kind::bad_rows},
      {"start", danger_kind::missing_start},
      {"text", danger_kind::no_text},
      {"unnamed", danger_kind::unnamed_filtered},
      {"unseen", danger_kind::unseen_ddl},
      {"ddl", danger_kind::ddl_not_followed},
      {"unknown", danger_kind::not_in_dictionary},
      {"open", danger_kind::still_open},
  };
  for (const auto& [name, kind] : by_topic) {
    if (name == topic) return kind;
  }
  return danger_kind::other;
}

}  // namespace

void danger_list::add(danger_kind kind, std::string_view message, std::uint64_t count) {
  constexpr std::size_t examples_max = 5;
  constexpr std::size_t dangers_max = 64;
  constexpr std::string_view cure_prefix = " Cure: ";
  const danger_type& type = *std::ranges::find(danger_types, kind, &danger_type::kind);
  std::pair<danger_kind, std::string> key = {kind, std::string(type.cure)};
  if (const std::size_t at = message.rfind(cure_prefix); at != std::string_view::npos) {
    std::pair<danger_kind, std::string> own = {kind, std::string(message.substr(at + cure_prefix.size()))};
    if (found_.size() < dangers_max || type.cure.empty() || found_.contains(own)) {
      key = std::move(own);
      message = message.substr(0, at);
    }
  }
  danger& same =
      found_.try_emplace(key, danger{type.name, type.level, type.summary, key.second, 0, type.unit})
          .first->second;
  if (!type.unit.empty()) same.count += count;
  if (message.empty() || std::count(same.examples.begin(), same.examples.end(), message) > 0) return;
  if (same.examples.size() < examples_max) {
    same.examples.emplace_back(message);
  } else {
    same.has_more_examples = true;
  }
}

void danger_list::add(const warning& said) {
  const std::optional<danger_kind> kind = kind_of(said);
  if (!kind) return;
  // Every batch repeats these warnings for another row, and the first is enough.
  const bool repeats = kind == danger_kind::not_in_dictionary;
  if (repeats && (keys_.size() >= keys_max || !keys_.insert(said.key).second)) return;
  add(*kind, std::string_view(said.text).substr(kind == danger_kind::bad_rows ? said.text.find(' ') + 1 : 0));
}

std::vector<danger> danger_list::finish(const counts& totals) && {
  constexpr std::pair<danger_kind, counter> warned_once[] = {
      {danger_kind::missing_start, counter::commits_without_start},
      {danger_kind::no_text, counter::changes_without_text},
      {danger_kind::unnamed_filtered, counter::unnamed_rows_filtered},
      {danger_kind::still_open, counter::transactions_open},
  };
  std::vector<danger> all;
  for (auto& [key, each] : found_) {
    for (const auto& [kind, total] : warned_once) {
      if (kind == key.first) each.count = totals[total];
    }
    if (key.first == danger_kind::gap && allows_gaps_) each.level = severity::misleads;
    all.push_back(std::move(each));
  }
  return all;
}

}  // namespace redoflow
