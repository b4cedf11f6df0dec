// What endangers a replay, gathered by kind: how often, a few places, and the cure.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/model/ledger.hpp"

namespace redoflow {

// Gravest first.
enum class danger_kind : std::uint8_t {
  refused,
  no_commits,
  gap,
  bad_rows,
  missing_column,
  out_of_order,
  missing_start,
  no_text,
  unnamed_filtered,
  unseen_ddl,
  ddl_not_followed,
  lost_time_of_day,
  lost_century,
  lost_row_time,
  key_not_logged,
  unavailable,
  unnamed_table,
  not_in_dictionary,
  other,
  still_open,
  no_dictionary,
};

enum class severity : std::uint8_t {
  stops,     // Replay exits with an error.
  misleads,  // It finishes, but its output may lack something or be wrong.
  note,
};

struct danger {
  std::string_view kind;
  severity level;
  std::string_view summary;
  std::string cure;
  std::uint64_t count = 0;  // Of `unit`; 0 where it is not counted.
  std::string_view unit;
  std::vector<std::string> examples;
  bool has_more_examples = false;
};

// Its size is bounded, however much is added. Only one thread at a time may call it.
class danger_list {
 public:
  // Whether the replay in question goes on after a gap.
  explicit danger_list(bool allows_gaps) : allows_gaps_(allows_gaps) {}

  // Messages are grouped by kind and cure. One that ends in "Cure: ..." replaces the usual cure of its kind.
  void add(danger_kind kind, std::string_view message, std::uint64_t count = 1);
  void add(const warning& said);
  // The engine warns of some dangers only once, so their counts come from `totals`.
  std::vector<danger> finish(const counts& totals) &&;

 private:
  static constexpr std::size_t keys_max = 64;

  bool allows_gaps_;
  std::set<std::string> keys_;                                   // Of warnings that would repeat.
  std::map<std::pair<danger_kind, std::string>, danger> found_;  // By kind and cure.
};

}  // namespace redoflow
