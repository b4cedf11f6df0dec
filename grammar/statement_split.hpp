// Finds where one statement ends in a text of many, without parsing it.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace redoflow::grammar {

struct statement_extent {
  std::size_t begin = 0;  // Past the blanks, comments and lone terminators before it.
  std::size_t end = 0;    // Includes a final ';', but no trailing blanks and no '/' line.
  std::size_t next = 0;   // Where to look for the next one.
  // A quote, comment or PL/SQL block is never closed, so this may hide other statements: report it.
  bool unclosed = false;
};

// The first statement of `text`. Gives nothing when only more text can tell where it ends or, with `at_end`,
// when no statement is left. The answer does not depend on how much more text follows that point.
std::optional<statement_extent> first_statement(std::string_view text, bool at_end);

}  // namespace redoflow::grammar
