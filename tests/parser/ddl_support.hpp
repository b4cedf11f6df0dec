// Lets a DDL test state a whole table definition in one line.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>

#include "redoflow/dictionary.hpp"

namespace redoflow::ddl_test {

// Such as "1 A NUMBER(9,0)!, v B DATE, 0 C CLOB; key A": stored position or `v`irtual, and `!` for NOT NULL.
inline std::string describe(const std::shared_ptr<const table>& found) {
  if (!found) return "none";
  const auto size = [](std::optional<int> value) { return value ? std::to_string(*value) : ""; };
  std::string text;
  for (const column& c : found->columns) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", c.is_virtual ? "v" : size(c.stored_position),
                        c.name);
    if (!c.type_name.empty()) text += " " + c.type_name;
    if (c.precision || c.scale) text += fmt::format("({},{})", size(c.precision), size(c.scale));
    if (c.nullable == false) text += "!";
    if (c.unused) text += " unused";
  }
  if (!found->key.empty()) text += fmt::format("; key {}", fmt::join(found->key, " "));
  return found->positions_trusted ? text : text + "; untrusted";
}

}  // namespace redoflow::ddl_test
