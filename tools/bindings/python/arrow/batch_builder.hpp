// Lays changes of one table out as an Arrow record batch. docs/python.md describes its columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "redoflow/pipeline.hpp"
#include "tools/bindings/python/arrow/array.hpp"
#include "tools/bindings/python/arrow/cell_type.hpp"

namespace redoflow::arrow {

struct batch {
  table_name name;
  std::shared_ptr<const table> definition;
  std::shared_ptr<const array> columns;
};

class batch_builder {
 public:
  explicit batch_builder(const relation& source);

  // Adds to `overflowed` each column whose type could not hold its value. Throws std::runtime_error, before
  // it adds anything, for a change that no batch can hold.
  void add(const change_event& change, std::vector<std::uint16_t>& overflowed);
  batch finish() &&;

  std::uint64_t serial() const { return serial_; }
  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_; }  // An estimate.

 private:
  struct image {
    explicit image(const std::string& name);

    array values;
    array known;
    array overflow;
  };

  void add_columns(const relation& source);
  void add_position(const change_event& change);
  void add_image(const record& row, std::span<const field> fields, image& to,
                 std::vector<std::uint16_t>& overflowed);

  table_name name_;
  std::shared_ptr<const table> definition_;
  std::uint64_t serial_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::vector<cell_type> types_;
  cell_type time_type_{{.type = column_type::date}};

  array op_ = array::texts("op").never_null();
  array scn_ = array::fixed("scn", "L", 8);
  array commit_scn_ = array::fixed("commit_scn", "L", 8);
  array xid_ = array::texts("xid");
  array seq_ = array::fixed("seq", "I", 4);
  array row_id_ = array::texts("row_id");
  array time_ = time_type_.make_array("time");
  array user_ = array::texts("user");
  image before_{"before"};
  image after_{"after"};
  array changed_ = array::text_lists("changed");
  array unavailable_ = array::text_lists("unavailable");
  array rollback_ = array::flags("rollback");
  array repaired_ = array::flags("repaired");
  array sql_ = array::texts("sql");
};

}  // namespace redoflow::arrow
