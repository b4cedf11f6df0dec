// What a dictionary holds. Every member is cheap to copy, because each change starts from a copy.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "parser/persistent_map.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

struct dropped_table {
  table_name name;
  std::string bin_name;
  std::shared_ptr<const table> definition;  // Null when the dictionary lacked it.
};

// In this order, the definitions that a partial name may mean are neighbours.
struct name_probe {
  std::string_view name, schema, pdb;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the generated comparison with 0.
  std::strong_ordering operator<=>(const name_probe&) const = default;
};

struct name_key {
  std::string name, schema, pdb;

  operator name_probe() const { return {name, schema, pdb}; }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the generated comparison with 0.
  std::strong_ordering operator<=>(const name_key&) const = default;
};

struct dictionary::contents {
  // A null definition hides the more general ones from that name.
  persistent_map<name_key, std::shared_ptr<const table>> by_name;
  persistent_map<std::pair<std::uint64_t, name_key>, std::monostate> by_object;
  std::shared_ptr<const std::vector<std::shared_ptr<const dropped_table>>> dropped;  // Oldest first.
  std::uint64_t last_revision = 0;

  // The first entry for the exact name, any container, any schema, or any of both; null when there is none.
  const std::shared_ptr<const table>* covering(std::string_view pdb, std::string_view schema,
                                               std::string_view name) const;
  // The only definition that `name` can mean once its empty parts are filled in.
  std::shared_ptr<const table> only_completion(const table_name& name) const;
  void remove(const table_name& name);
};

// `name`, with the container and schema that it lacks taken from the definition that it found.
table_name completed(table_name name, const table* found);

}  // namespace redoflow
