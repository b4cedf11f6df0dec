// How the reports of `inspect` and `explain` spell counts, times and places, for people and as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/json_report.hpp"
#include "tools/investigate/inspect/transaction_facts.hpp"

namespace redoflow::cli {

using file_names = std::vector<std::string>;

// "1,204"
std::string grouped_digits(std::uint64_t number);
// "1 row", "1,204 rows"
std::string counted_noun(std::uint64_t number, std::string_view noun);
// A duration in its two largest units: "3h 20m".
std::string span_words(std::uint64_t seconds);
// "2031-07-09 18:05:42"
std::string clock_words(std::int64_t seconds);
std::string xid_digits(xid id);
// "rolled back"
std::string entry_words(counter entry);
// "4 emitted, 2 rolled back", without the entries that are zero.
std::string ledger_words(const counts& ledger);
// "line 12", or with several files "redo.csv:12".
std::string place_words(const file_names& files, input_place place);
// Makes the text printable and wraps it. `lead` starts the first line, and the others are indented as far.
std::string paragraph(std::string_view lead, std::string_view text);

json place_as_json(const file_names& files, input_place place);
json point_as_json(const file_names& files, const redo_point& point);
json transactions_as_json(const file_names& files, const std::vector<transaction_facts>& transactions);

}  // namespace redoflow::cli
