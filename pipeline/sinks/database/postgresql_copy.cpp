#include "pipeline/sinks/database/postgresql_copy.hpp"

#include <algorithm>
#include <chrono>

namespace redoflow::database {
namespace {

// Each writer gives the end of what it wrote, or null for a value that it leaves to the server.

template <int Bytes>
char* write_big_endian(std::int64_t number, char* out) {
  for (int i = 0; i < Bytes; ++i) out[i] = static_cast<char>(number >> (8 * (Bytes - 1 - i)));
  return out + Bytes;
}

char* write_bigint(std::string_view text, char* out) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() && error == std::errc() ? write_big_endian<8>(number, out) : nullptr;
}

// Four words, then digits in groups of four that start at the point. The server drops groups of zeros.
char* write_numeric(std::string_view text, char* out) {
  constexpr std::size_t size_max = 1000;
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (text.empty() || text.size() > size_max || text.ends_with('.')) return nullptr;
  const int whole = static_cast<int>(std::find(text.begin(), text.end(), '.') - text.begin());
  const int scale = std::max(static_cast<int>(text.size()) - whole - 1, 0);
  const int whole_groups = (whole + 3) / 4;
  out = write_big_endian<2>(whole_groups + (scale + 3) / 4, out);
  out = write_big_endian<2>(whole_groups - 1, out);
  out = write_big_endian<2>(is_negative ? 0x4000 : 0, out);
  out = write_big_endian<2>(scale, out);
  int group = 0;
  int digits = 4 * whole_groups - whole;
  for (int i = 0; i < std::ssize(text); ++i) {
    if (i == whole) continue;
    if (text[i] < '0' || text[i] > '9') return nullptr;
    group = 10 * group + (text[i] - '0');
    if (++digits < 4) continue;
    out = write_big_endian<2>(group, out);
    group = digits = 0;
  }
  if (digits == 0) return out;
  for (; digits < 4; ++digits) group *= 10;
  return write_big_endian<2>(group, out);
}

// Microseconds since 2000.
char* write_microseconds(std::string_view text, char* out) {
  using namespace std::chrono;
  constexpr std::string_view layout = "0000-00-00T00:00:00.000000000";
  if (text.size() < layout.find('.') || text.size() > layout.size()) return nullptr;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (layout[i] == '0' ? text[i] < '0' || text[i] > '9' : text[i] != layout[i]) return nullptr;
  }
  const auto part = [&](std::size_t first, std::size_t size) {
    int number = 0;
    for (std::size_t i = first; i < first + size; ++i)
      number = 10 * number + (i < text.size() ? text[i] - '0' : 0);
    return number;
  };
  const year_month_day date = year(part(0, 4)) / part(5, 2) / part(8, 2);
  const hours hour(part(11, 2));
  const minutes minute(part(14, 2));
  const seconds second(part(17, 2));
  if (!date.ok() || date.year() < 1y || hour >= 24h || minute >= 60min || second >= 60s || part(26, 3) != 0)
    return nullptr;
  const microseconds span = sys_days(date) - sys_days(2000y / 1 / 1) + hour + minute + second;
  return write_big_endian<8>(span.count() + part(20, 6), out);
}

char* write_binary(std::string_view text, std::uint32_t type, char* out) {
  switch (type) {
    case type_id::text: return std::copy(text.begin(), text.end(), out);
    case type_id::bigint: return write_bigint(text, out);
    case type_id::numeric: return write_numeric(text, out);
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
