// A decimal as Java's BigDecimal holds it: a whole number, and how many of its digits follow the point.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/base/byte_buffer.hpp"
#include "redoflow/record.hpp"

namespace redoflow {

class unscaled_decimal {
 public:
  // Takes a field of kind `decimal`, at the `scale` asked for or else at its own. False when that would drop
  // a digit, or take far more of them than a NUMBER has.
  [[nodiscard]] bool read(const field& value, std::optional<int> scale);

  int scale() const { return scale_; }
  // Nothing past 18 digits.
  std::optional<std::int64_t> small() const { return is_small_ ? std::optional(small_) : std::nullopt; }

  // Both append a JSON string: the shortest big-endian two's complement, or digits with no exponent.
  void append_base64(byte_buffer& out) const;
  void append_plain(byte_buffer& out) const;

 private:
  bool read_small(std::string_view text, std::optional<int> scale);

  int scale_ = 0;
  bool is_small_ = true;
  std::int64_t small_ = 0;
  bool is_negative_ = false;  // These two are for one that is not small.
  std::string digits_;
};

}  // namespace redoflow
