#include "pipeline/sinks/database/postgresql_copy.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/model/conversions.hpp"

namespace redoflow::database {
namespace {

// Each writer gives the end of what it wrote, or null for a value that it leaves to the server.

template <int Bytes>
char* write_big_endian(std::int64_t number, char* out) {
  for (int i = 0; i < Bytes; ++i) out[i] = static_cast<char>(number >> (8 * (Bytes - 1 - i)));
  return out + Bytes;
}

char* write_bigint(std::string_view text, char* out) {
  const auto number = to_number<std::int64_t>(text);
  return number ? write_big_endian<8>(*number, out) : nullptr;
}

// Four words, then digits in groups of four that start at the point. The server drops groups of zeros.
char* write_numeric(std::string_view text, char* out) {
  constexpr std::size_t size_max = 1000;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > size_max) return nullptr;
  const int whole_digits = static_cast<int>(std::ranges::find(text, '.') - text.begin());
  const int scale = std::max(static_cast<int>(text.size()) - whole_digits - 1, 0);
  const int whole_groups = (whole_digits + 3) / 4;
  out = write_big_endian<2>(whole_groups + (scale + 3) / 4, out);
  out = write_big_endian<2>(whole_groups - 1, out);
  out = write_big_endian<2>(is_negative ? 0x4000 : 0, out);
  out = write_big_endian<2>(scale, out);
  int group = 0;
  int count = 4 * whole_groups - whole_digits;
  for (const char each : text) {
    if (each == '.') continue;
    if (each > '9') return nullptr;  // Of an exponent, NaN or Infinity.
    group = 10 * group + (each - '0');
    if (++count % 4 == 0) out = write_big_endian<2>(std::exchange(group, 0), out);
  }
  if (count % 4 == 0) return out;
  while (count++ % 4 != 0) group *= 10;
  return write_big_endian<2>(group, out);
}

// Microseconds since 2000, of a date or a timestamp. A year before 1 ends in " BC", so has another size.
char* write_microseconds(std::string_view text, char* out) {
  if ((text.size() != 19 && text.size() != 29 && text.size() != 35) || text[10] != 'T') return nullptr;
  const timestamp time = to_timestamp(text);
  const auto units = to_units<1'000'000>(epoch_seconds(time) - epoch_seconds({2000}), time.nanosecond);
  return units && is_gregorian(time) ? write_big_endian<8>(static_cast<std::int64_t>(*units), out) : nullptr;
}

char* write_binary(std::string_view text, std::uint32_t type, char* out) {
  switch (type) {
    case type_id::text: return std::copy(text.begin(), text.end(), out);
    case type_id::bigint: return write_bigint(text, out);
    case type_id::numeric: return write_numeric(text, out);
    case type_id::timestamptz:
    case type_id::timestamp: return write_microseconds(text, out);
    default: return nullptr;
  }
}

void put_copy_text(cell value, std::string& out) {
  if (value.is_null()) out.append("\\N");
  const auto is_special = [](char c) { return c == '\\' || c == '\t' || c == '\n' || c == '\r'; };
  for (std::string_view rest = value.bytes(); !rest.empty();) {
    const char* special = std::find_if(rest.begin(), rest.end(), is_special);
    out.append(rest.data(), special - rest.begin());
    if (special == rest.end()) return;
    out.append(*special == '\t' ? "\\t" : *special == '\n' ? "\\n" : *special == '\r' ? "\\r" : "\\\\");
    rest = {special + 1, rest.end()};
  }
}

}  // namespace

void put_text_row(std::span<const cell> row, std::string& out) {
  for (const cell value : row) {
    put_copy_text(value, out);
    out += '\t';
  }
  out.back() = '\n';
}

bool put_binary_row(std::span<const cell> row, std::span<const std::uint32_t> types, std::string& out) {
  constexpr std::size_t growth_max = 16;  // A cell's size, and a number's four words and two odd groups.
  const std::size_t start = out.size();
  std::size_t room = 2;
  for (const cell value : row) room += value.bytes().size() + growth_max;
  out.resize(start + room);
  char* next = write_big_endian<2>(std::ssize(row), out.data() + start);
  for (std::size_t i = 0; i < row.size(); ++i) {
    char* const bytes = next + 4;
    char* const end = row[i].is_null() ? bytes : write_binary(row[i].bytes(), types[i], bytes);
    if (end == nullptr) {
      out.resize(start);
      return false;
    }
    write_big_endian<4>(row[i].is_null() ? -1 : end - bytes, next);
    next = end;
  }
  out.resize(next - out.data());
  return true;
}

}  // namespace redoflow::database
