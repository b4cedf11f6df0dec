// All that a worker must know to parse a raw row: its table's definition at that moment, and what a DDL did.
//
// Whoever publishes the rows follows the DDL, and keeps each note in a compacted topic under its checksum. A
// row names its note in a header. So a worker has no state to hand over, and can start at any offset.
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

// Its value is the note's id, and then the mark if the next row may fold into this one.
inline constexpr std::string_view note_header = "redoflow.table";
inline constexpr std::size_t note_id_size = 16;
inline constexpr char more_rows_mark = '+';

struct table_note {
  table_name name;                          // As the parser looks it up.
  std::shared_ptr<const table> definition;  // Null when the dictionary lacks it.
  std::optional<ddl_outcome> ddl;

  std::string bytes() const;
  // Throws damaged_state.
  static table_note of(std::string_view bytes);
};

// Takes notes from the threads that encode to the one that publishes.
class note_shelf {
 public:
  // Gives its id.
  std::string put(const table_note& note);
  std::string bytes_of(std::string_view id) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> notes_;
};

}  // namespace redoflow::kafka
