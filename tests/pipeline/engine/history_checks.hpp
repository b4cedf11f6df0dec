// Compares a run's output and ledger with a model's.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/pipeline/engine/history_text.hpp"

namespace redoflow::testing {

inline bool is(const flat_record& record, const char* op) { return record.at("op") == flat_string(op); }

inline std::string only_in(const flat_record& one, const flat_record& other) {
  std::string out;
  for (const auto& entry : one)
    if (!other.contains(entry.first) || other.at(entry.first) != entry.second)
      out += fmt::format("\n  {} = {}", entry.first, entry.second);
  return out;
}

inline void expect_changes(const std::string& output, const std::vector<model_change>& expected) {
  std::size_t next = 0;
  for (flat_record& record : read_records(output)) {
    if (is(record, "schema") || is(record, "begin") || is(record, "commit")) continue;
    ASSERT_LT(next, expected.size()) << "an extra record:" << only_in(record, {});
    record.erase("seq");
    if (is(record, "ddl"))
      for (const char* unspecified : {"time", "user"}) record.erase(unspecified);
    const flat_record& wanted = expected[next++].record;
    ASSERT_EQ(record["xid"] + " at " + record["scn"], wanted.at("xid") + " at " + wanted.at("scn"));
    ASSERT_TRUE(record == wanted) << wanted.at("op") << " at SCN " << wanted.at("scn")
                                  << "\nexpected:" << only_in(wanted, record)
                                  << "\nfound:" << only_in(record, wanted);
  }
  EXPECT_EQ(next, expected.size());
}

inline void expect_same_text(const std::string& found, const std::string& wanted) {
  const std::size_t at =
      std::mismatch(found.begin(), found.end(), wanted.begin(), wanted.end()).first - found.begin();
  const std::size_t from = at - std::min<std::size_t>(at, 100);
  EXPECT_EQ(found.substr(from, 200), wanted.substr(from, 200)) << "at byte " << at;
}

inline std::map<std::string, std::uint64_t> ledger_of(const counts& totals) {
  std::map<std::string, std::uint64_t> ledger;
  int index = 0;
  for (const char* name : {"read", "emitted", "continuation", "merged", "control", "rolled_back", "filtered",
                           "open", "rejected"})
    ledger[name] = totals[static_cast<counter>(index++)];
  return ledger;
}

inline void expect_balanced(const counts& totals) {
  std::uint64_t sum = 0;
  for (const auto& entry : ledger_of(totals)) sum += entry.first == "read" ? 0 : entry.second;
  EXPECT_EQ(sum, totals[counter::read]);
}

}  // namespace redoflow::testing
