#include "grammar/quote_repair.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "grammar/dml_probe.hpp"

namespace redoflow::grammar {
namespace {
using namespace dml;

// clang-format off
struct column_start   : seq<alias_prefix, sor<column_path, word<"ROWID">>, gap, sor<one<'='>, word<"IS">>> {};
struct after_term     : seq<blanks, sor<spaced<sor<comma, word<"where">, word<"and">>, column_start>, ending>> {};
struct insert_start   : spaced<success, word<"insert">, into, table, dml::open> {};
struct one_name       : spaced<success, column_path, success> {};
struct values_start   : spaced<dml::close, values, dml::open, success> {};
struct between_values : seq<blanks, comma, blanks> {};
struct after_values   : spaced<blanks, dml::close, ending> {};
// clang-format on

constexpr std::size_t npos = std::string_view::npos;

// From a value's opening quote to just past its closing one.
struct extent {
  std::size_t begin;
  std::size_t end;
};

std::optional<std::string> with_doubled_quotes(std::string_view sql, const std::vector<extent>& broken) {
  std::string repaired;
  std::size_t copied = 0;
  for (const extent& value : broken) {
    const std::string_view inner = sql.substr(value.begin + 1, value.end - value.begin - 2);
    // SQL inside a value means that the statement failed for another reason, such as an "or".
    for (const std::string_view sign : {"\" = ", "\" IS ", "ROWID = ", ") values ("}) {
      if (inner.find(sign, inner.find('\'')) != npos) return std::nullopt;
    }
    repaired += sql.substr(copied, value.begin + 1 - copied);
    for (std::size_t i = 0; i < inner.size(); ++i) {
      repaired.append(inner[i] == '\'' ? 2 : 1, inner[i]);
      if (inner.substr(i).starts_with("''")) ++i;
    }
    copied = value.end - 1;
  }
  if (broken.empty()) return std::nullopt;
  return repaired.append(sql.substr(copied));
}

std::optional<std::string> repair_terms(std::string_view sql) {
  std::vector<extent> broken;
  for (std::size_t at = sql.find_first_of("'\""); at != npos; at = sql.find_first_of("'\"", at)) {
    const bool is_value = sql[at] == '\'' && scan::trim(sql.substr(0, at)).ends_with('=');
    std::optional<std::size_t> end =
        is_value ? probe<text>(sql, at) : probe<sor<quoted, quoted_name>>(sql, at);
    if (is_value && !(end && probe<after_term>(sql, *end))) {
      std::size_t quote = sql.find('\'', at + 1);
      while (quote != npos && !probe<after_term>(sql, quote + 1)) quote = sql.find('\'', quote + 1);
      if (quote == npos) return std::nullopt;
      end = quote + 1;
      broken.push_back({at, *end});
    }
    if (!end) return std::nullopt;
    at = *end;
  }
  return with_doubled_quotes(sql, broken);
}

// Counts the ways to cut a value list, one column at a time.
class value_list_repair {
 public:
  value_list_repair(std::string_view sql, std::size_t start) : sql_(sql) {
    for (std::size_t at = sql.find(',', start); at != npos; at = sql.find(',', at + 1)) commas_.push_back(at);
    readings_[start] = {};
  }

  std::optional<std::string> run(std::size_t columns) {
    for (std::size_t left = columns; left-- > 0;) {
      if (left > commas_.size()) return std::nullopt;
      // The columns that are left need a comma each.
      const std::size_t last_end = left == 0 ? sql_.size() : commas_[commas_.size() - left];
      for (const auto& [begin, so_far] : std::exchange(readings_, {})) {
        if (!extend(begin, so_far, last_end, left == 0)) return std::nullopt;
      }
    }
    if (readings_.empty() || readings_.begin()->second.ambiguous) return std::nullopt;
    return with_doubled_quotes(sql_, readings_.begin()->second.broken);
  }

 private:
  struct reading {
    std::vector<extent> broken;
    bool ambiguous = false;
  };

  // False when the search has grown too large to finish.
  bool extend(std::size_t begin, const reading& so_far, std::size_t last_end, bool is_last) {
    const auto add = [&](std::size_t end, bool is_broken) {
      const auto next = is_last ? probe<after_values>(sql_, end) : probe<between_values>(sql_, end);
      if (!next) return;
      const auto [at, added] = readings_.try_emplace(*next, so_far);
      if (!added) at->second.ambiguous = true;
      if (added && is_broken) at->second.broken.push_back({begin, end});
    };
    const std::optional<std::size_t> strict_end = probe<seq<gap, value>>(sql_, begin);
    if (strict_end) add(*strict_end, false);
    steps_ += 1 + (strict_end ? (*strict_end - begin) / 64 : 256);  // A failure throws, which is slow.
    if (sql_.substr(begin).starts_with('\'')) {
      for (std::size_t quote = sql_.find('\'', begin + 1); quote < last_end;
           quote = sql_.find('\'', quote + 1)) {
        if (quote + 1 != strict_end) add(quote + 1, true);
        ++steps_;
      }
    }
    return steps_ < steps_max;
  }

  static constexpr std::size_t steps_max = 20'000'000;

  std::string_view sql_;
  std::vector<std::size_t> commas_;
  std::map<std::size_t, reading> readings_;  // By where the next value starts.
  std::size_t steps_ = 0;
};

}  // namespace

std::optional<std::string> repair_quotes(std::string_view sql) {
  std::optional<std::size_t> at = probe<insert_start>(sql);
  if (!at) return repair_terms(sql);
  for (std::size_t columns = 1; (at = probe<one_name>(sql, *at)); ++columns, ++*at) {
    if (const auto start = probe<values_start>(sql, *at)) return value_list_repair(sql, *start).run(columns);
    if (!sql.substr(*at).starts_with(',')) break;
  }
  return std::nullopt;
}

}  // namespace redoflow::grammar
