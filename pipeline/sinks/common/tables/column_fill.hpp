// What DDL does to the values that a column has already. Oracle logs no change for any of it.
#pragma once

#include <optional>
#include <string>

#include "grammar/ddl.hpp"
#include "pipeline/sinks/common/tables/table_shape.hpp"
#include "redoflow/parser.hpp"

namespace redoflow::tabular {

// For a clause that adds the column: `added`, `filled` with its value, or `left_unknown`.
alteration fill_of(const grammar::ddl::clause& adding, const column& added, const parser_options& parsing);

// Whether the clause gives its column a fixed width.
bool declares_char(const grammar::ddl::clause& declaring);
// For such a clause. Nothing where the width counts the bytes of a character set that is not UTF-8, but has
// characters of several bytes.
std::optional<padding> padding_of(const grammar::ddl::clause& declaring, const column& declared,
                                  const parser_options& parsing);

}  // namespace redoflow::tabular
