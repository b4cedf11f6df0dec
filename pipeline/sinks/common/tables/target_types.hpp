// What the rules for tables need to know of a target.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pipeline/sinks/common/tables/cells.hpp"
#include "pipeline/sinks/common/tables/table_shape.hpp"

namespace redoflow::tabular {

enum class fit {
  exact,
  escaped,  // Exact, in a spelling of the target's own.
  nearest,
  none,  // The column needs a looser form.
};

// What a name may hold.
enum class name_limits {
  none,
  paths,        // Those of schemas and tables become folders.
  identifiers,  // Also, those of columns have only letters, digits and _.
};

// Any thread may use it.
class target_types {
 public:
  virtual ~target_types() = default;

  // Adds the cell of a value that is not NULL. For `nearest`, that is NULL where the value is out of range.
  virtual fit put(const column_form& form, const field& value, std::string& out) const = 0;
  // Whether the column gets its companion at once. Any other gets one with the first value that needs it.
  virtual bool expects_inexact(const column_form& form) const = 0;
  // Empty for a column that takes any value as it is.
  virtual std::string type_of(const column_form& form) const = 0;

  virtual std::size_t name_bytes_max() const = 0;
  virtual bool has_schemas() const = 0;
  virtual bool is_keyword(const std::string& lower_case_name) const = 0;
  virtual name_limits limits_of_names() const { return name_limits::none; }
  // Whether a key may have a value that only its companion holds.
  virtual bool takes_keys_beyond_range() const { return false; }

  // How much of a row a column may take, and how much there is. A table that needs more is split.
  virtual std::size_t room_for(const column_shape& column) const = 0;
  virtual std::size_t room_in_row() const = 0;

  // As put(), but a value that is not exact gets its exact text too. After `none`, nothing has been added.
  fit put_whole(const column_form& form, const field& value, std::string& out) const {
    const std::size_t start = out.size();
    const fit result = put(form, value, out);
    if (result != fit::nearest) return result;
    put_cell(out, cell_kind::text, value.text());
    join_inexact(out, start);
    return result;
  }
};

}  // namespace redoflow::tabular
