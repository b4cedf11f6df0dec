// Decides whether a parser gave each column the right value.
//
// At the typed level a value must be the typed one. At the other levels it may also be left as splitting
// gives it: a literal's content, or a whole function call. A column that is left out counts as NULL, because
// some parsers cannot tell the two apart.
#pragma once

#include <optional>
#include <string>

#include "bench/harness/json.hpp"
#include "bench/harness/level.hpp"
#include "bench/harness/statement_set.hpp"

namespace redoflow::harness {

struct fault {
  std::string where;   // Holds no value.
  std::string detail;  // May.
};

std::optional<fault> find_fault(const json& answer, const json& plain, const json& typed, level work);

// Checks the first `count` answers in the file, and describes the first wrong one.
std::optional<std::string> check_answers(const std::string& path, std::size_t count, const statement_set& set,
                                         level work);

}  // namespace redoflow::harness
