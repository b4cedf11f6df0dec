// Lays changes out as Arrow record batches. docs/python.md describes their columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/formats/arrow/array.hpp"
#include "redoflow/pipeline.hpp"
#include "redoflow/record.hpp"

namespace redoflow::columnar {

struct batch {
  table_name name;
  std::shared_ptr<const table> definition;
  std::shared_ptr<const array> columns;
};

// The Arrow type of an Oracle column, and the exact conversion of its values.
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

// Fills one batch, with changes of one table.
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

// Sorts changes into one batch for each table, and decides when a batch is done.
class batcher {
 public:
  // Throws as batch_builder::add does.
  void add(const change_event& change, std::size_t rows_max);
  void finish_all();

  // For the caller to take.
  std::deque<batch> done;
  std::deque<std::string> warnings;

 private:
  using builder_map = std::map<std::uint32_t, batch_builder>;  // By relation::slot.

  void finish(builder_map::iterator which);

  builder_map open_;
  std::size_t open_bytes_ = 0;
  std::vector<std::uint16_t> overflowed_;
  std::set<std::pair<std::uint64_t, std::uint16_t>> warned_;  // A relation's serial, and a column.
};

}  // namespace redoflow::columnar
