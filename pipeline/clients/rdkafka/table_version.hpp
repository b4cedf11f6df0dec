// All that a worker must know to parse a raw row: its table's definition at that moment, and what a DDL did.
//
// Whoever publishes the rows follows the DDL, and keeps each version in a compacted topic under its checksum.
// A row names its version in a header. So a worker has no state to hand over, and can start at any offset.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "parser/ddl/ddl.hpp"

namespace redoflow::kafka {

// Its value is the version's id, and then the mark if the next row may fold into this one.
inline constexpr std::string_view version_header = "redoflow.table";
inline constexpr std::size_t version_id_size = 16;
inline constexpr char more_rows_mark = '+';

struct table_version {
  table_name name;                          // As the parser looks it up.
  std::shared_ptr<const table> definition;  // Null when the dictionary lacks it.
  std::optional<ddl_outcome> ddl;

  std::string bytes() const;
  // Throws damaged_state.
  static table_version of(std::string_view bytes);
};

// Takes versions from the threads that encode to the one that publishes.
class version_shelf {
 public:
  // Gives its id.
  std::string put(const table_version& version);
  std::string bytes_of(std::string_view id) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> versions_;
};

}  // namespace redoflow::kafka
