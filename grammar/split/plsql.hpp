// Finds the end of PL/SQL, in which a ';' ends nothing until the outermost END has been seen.
#pragma once

#include "grammar/split/lexer.hpp"
#include "grammar/statement_split.hpp"

namespace redoflow::grammar::split {

// A block, or the CREATE of a trigger, procedure, function, package or type body.
bool opens_plsql(const token& first, lexer ahead);

statement_extent plsql_extent(const token& first, lexer rest);

}  // namespace redoflow::grammar::split
