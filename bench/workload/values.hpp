// Column values. Each follows from one 64-bit code, so a row is remembered in eight bytes a column.
#pragma once

#include <cstdint>
#include <string>

#include "bench/workload/spec.hpp"
#include "bench/workload/tables.hpp"

namespace redoflow::workload {

constexpr std::uint64_t null_code = 0;

struct value {
  std::uint16_t column = 0;  // An index into table::columns.
  value_kind kind = value_kind::null;
  std::string plain;  // What splitting the statement gives: a literal's content, or the whole function call.
  std::string typed;  // What typing it gives: -0.075, 2031-07-09T18:05:42.250000000.
};

class value_maker {
 public:
  explicit value_maker(const spec& workload);

  // Sets all of `out` but the column. A key's value is its code.
  void make(const column& target, std::uint64_t code, value& out) const;

 private:
  void make_text(std::uint64_t code, value& out) const;

  std::string prose_;  // Strings are slices of this.
  std::uint32_t text_bytes_min_;
  std::uint32_t text_bytes_max_;
};

// Spells the value as LogMiner does.
void append_literal(const value& item, std::string& sql);

// "YYYY-MM-DD HH24:MI:SS" of a time counted in seconds from 1970.
void append_time(std::uint64_t seconds, std::string& out);

// The nearest start of a UTF-8 character at or before `offset`.
inline std::size_t character_start(std::string_view text, std::size_t offset) {
  while (offset < text.size() && (text[offset] & 0xc0) == 0x80) --offset;
  return offset;
}

// Appends `text` with each `quote` written twice, as both SQL and CSV escape it.
void append_doubling(std::string_view text, char quote, std::string& out);

}  // namespace redoflow::workload
