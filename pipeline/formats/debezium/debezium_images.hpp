// A change's row as Debezium shows it: every column in the table's order, the key, and their schemas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pipeline/formats/debezium/connect_values.hpp"
#include "pipeline/formats/member_writer.hpp"
#include "pipeline/model/selection.hpp"

namespace redoflow {

enum class image_side : std::uint8_t { before, after };

class debezium_images {
 public:
  debezium_images(const format_options& options, const selection& wanted, const scan::kernel& kernel)
      : decimals_as_strings_(options.decimals_as_strings),
        wanted_(wanted),
        kernel_(kernel),
        values_(options),
        writer_(false, kernel) {}

  // The others are about the change last taken, and throw unfit_value.
  void take(const record& change);

  void write(image_side side, json_text& json);
  // Copies what is unchanged from the `before` that was last written, to the same buffer.
  void write_after_of_update(json_text& json);
  // The "fields" of an image's schema.
  void write_schema(json_text& json);

  bool has_key(image_side side) const;
  // Whether the key is written differently afterwards.
  bool changes_key();
  void write_key(image_side side, json_text& json);
  void write_key_schema(json_text& json) const;

 private:
  struct prepared_column {
    connect_type type;
    bool is_listed;  // Else it is in a record only if that has it.
    bool is_large;
    std::uint8_t integer_digits;  // An integer with no more of them is written as it is.
    std::uint16_t passing_kinds;  // So are these.
  };
  struct prepared_table {
    std::uint64_t serial = 0;
    std::vector<prepared_column> columns;  // As in the relation.
    std::vector<scan::member_key> keys;
    std::vector<std::uint16_t> listed;
    std::vector<std::uint16_t> converted;  // Places in `listed`, in the order of their types.
    std::vector<std::uint16_t> key;        // Empty unless the relation has all of it.
    std::string listed_schema;             // Made on first use.
  };
  struct column_values {
    const field* sides[2] = {};
    const field* operator[](image_side side) const { return sides[static_cast<std::size_t>(side)]; }
  };

  void prepare(const relation& table);
  void place(std::span<const field> image, image_side side);
  void make_members(image_side side);
  void write_column(std::uint16_t index, image_side side, json_text& json);

  bool decimals_as_strings_;
  const selection& wanted_;
  const scan::kernel& kernel_;
  connect_values values_;
  member_writer writer_;
  std::vector<prepared_table> tables_;  // By relation::slot.
  byte_buffer text_;
  std::string key_part_;

  const record* change_ = nullptr;
  prepared_table* table_ = nullptr;
  std::vector<column_values> row_;    // By column.
  std::vector<std::uint16_t> order_;  // The listed columns, then the record's others.
  std::vector<field> members_;
  std::vector<std::size_t> starts_;  // Where each of them starts in the last image, and the last ends.
};

}  // namespace redoflow
