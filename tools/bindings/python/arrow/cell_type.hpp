// The Arrow type of an Oracle column, and the exact conversion of its values.
#pragma once

#include <cstddef>
#include <string>

#include "redoflow/record.hpp"
#include "tools/bindings/python/arrow/array.hpp"

namespace redoflow::arrow {

class cell_type {
 public:
  explicit cell_type(const column& described);

  array make_array(std::string name) const;

  // False, and sets nothing, when the type cannot hold the value exactly. `value` is neither null nor
  // unavailable.
  bool set(array& cells, std::size_t row, const field& value) const;

 private:
  column_type type_;
  int precision_ = 0;  // 0 for a NUMBER that is kept as text.
  int scale_ = 0;
};

}  // namespace redoflow::arrow
