// An Arrow array and its type, while it is being filled.
//
// Rows are set in rising order, and may be skipped. A row that is never set is null, or else false or an
// empty list, so a column that a change does not name costs nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow::columnar {

class array {
 public:
  // `format` is the C data interface's name for the type.
  static array fixed(std::string name, std::string format, std::size_t width);
  static array booleans(std::string name);
  static array texts(std::string name);
  static array binaries(std::string name);
  static array structure(std::string name, std::vector<array> fields = {});
  // These are never null.
  static array flags(std::string name);
  static array text_lists(std::string name);
  static array text_maps(std::string name);
  array never_null() &&;

  void set_valid(std::size_t row) {
    set_bit(validity_, row);
    ++valid_count_;
  }
  template <typename Value>
  void set_value(std::size_t row, const Value& value) {
    set_valid(row);
    reach(values_, (row + 1) * sizeof value);
    std::memcpy(&values_[row * sizeof value], &value, sizeof value);
  }
  void set_boolean(std::size_t row, bool value) {
    set_valid(row);
    if (value) set_bit(values_, row);
  }
  void set_bytes(std::size_t row, std::string_view bytes) {
    set_valid(row);
    start_row(row, values_.size());
    values_.insert(values_.end(), bytes.begin(), bytes.end());
  }
  void add_to_list(std::size_t row, std::string_view text);
  void add_to_map(std::size_t row, std::string_view key, std::string_view text);

  // Fills the skipped rows. Only a finished array may be exported.
  void finish(std::size_t rows);

  bool has_same_type(const array& other) const;
  const std::string& name() const { return name_; }
  const std::string& format() const { return format_; }
  bool is_nullable() const { return is_nullable_; }
  std::size_t length() const { return length_; }
  std::size_t null_count() const { return is_nullable_ ? length_ - valid_count_ : 0; }
  std::vector<const void*> buffers() const;

  std::vector<array> children;

 private:
  enum class layout { fixed, bits, bytes, list, structure };

  array(std::string name, std::string format, layout kind, std::vector<array> parts = {});

  static void reach(std::vector<char>& bytes, std::size_t size) {
    if (bytes.size() < size) bytes.resize(std::max(size, 2 * bytes.size()));
  }
  static void set_bit(std::vector<char>& bits, std::size_t index) {
    reach(bits, index / 8 + 1);
    bits[index / 8] |= static_cast<char>(1 << index % 8);
  }
  void start_row(std::size_t row, std::size_t offset) {
    while (offsets_.size() <= row) offsets_.push_back(static_cast<std::int32_t>(offset));
  }

  std::string name_;
  std::string format_;
  layout layout_;
  bool is_nullable_ = true;
  std::size_t width_ = 0;
  std::size_t length_ = 0;
  std::size_t valid_count_ = 0;
  std::size_t item_count_ = 0;
  std::vector<char> validity_;
  std::vector<char> values_;
  std::vector<std::int32_t> offsets_;
};

}  // namespace redoflow::columnar
