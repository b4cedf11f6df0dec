// The amounts of work at which parsers are compared.
#pragma once

#include <optional>
#include <string_view>

namespace redoflow::harness {

enum class level {
  parse,  // A statement in memory, split into column values.
  typed,  // The same, with each value checked and converted by its column's type.
  dump,   // A JSON Lines dump in a file, to JSON records.
};

constexpr level all_levels[] = {level::parse, level::typed, level::dump};

constexpr std::string_view name_of(level work) {
  return work == level::parse ? "parse" : work == level::typed ? "typed" : "dump";
}

constexpr std::optional<level> find_level(std::string_view name) {
  for (const level work : all_levels) {
    if (name_of(work) == name) return work;
  }
  return std::nullopt;
}

}  // namespace redoflow::harness
