#include "parser/values/text.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "grammar/scan/characters.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

constexpr value_error not_hex = {"an even number of hex digits"};

// Writes UTF-8 from a mix of UTF-16 code units and bytes. A surrogate waits for its partner, even in the next
// part.
class utf8_writer {
 public:
  explicit utf8_writer(char* out) : out_(out) {}

  void unit(int code) {
    if ((high_ != 0) != scan::is_low_surrogate(code)) throw lone_surrogate;
    if (scan::is_high_surrogate(code)) {
      high_ = code;
      return;
    }
    out_ = scan::write_utf8(high_ != 0 ? scan::join_surrogates(high_, code) : code, out_);
    high_ = 0;
  }

  void bytes(std::string_view text) {
    if (!text.empty()) out_ = std::copy(text.begin(), text.end(), end());
  }

  char* end() const {
    if (high_ != 0) throw lone_surrogate;
    return out_;
  }

 private:
  static constexpr value_error lone_surrogate = {"text without a lone UTF-16 surrogate"};

  char* out_;
  int high_ = 0;
};

void write_undoubled(std::string_view payload, utf8_writer& out) {
  for (std::size_t quote = 0; (quote = payload.find('\'')) != std::string_view::npos;) {
    out.bytes(payload.substr(0, quote + 1));
    payload.remove_prefix(std::min(payload.size(), quote + 2));
  }
  out.bytes(payload);
}

void write_unistr(std::string_view payload, utf8_writer& out) {
  for (std::size_t escape = 0; (escape = payload.find('\\')) != std::string_view::npos;) {
    write_undoubled(payload.substr(0, escape), out);
    payload.remove_prefix(escape + 1);
    const bool backslash = payload.starts_with('\\');
    const int code = backslash ? '\\' : scan::hex4_value(payload);
    if (code < 0) throw value_error{"four hex digits or a second backslash after a backslash in UNISTR"};
    out.unit(code);
    payload.remove_prefix(backslash ? 1 : 4);
  }
  write_undoubled(payload, out);
}

}  // namespace

std::string_view undouble_quotes(std::string_view payload, scratch& room) {
  utf8_writer out(room.room(payload.size()));
  write_undoubled(payload, out);
  return room.keep(out.end());
}

std::string_view read_unistr(std::string_view payload, scratch& room) {
  utf8_writer out(room.room(payload.size()));
  write_unistr(payload, out);
  return room.keep(out.end());
}

std::string_view join_parts(std::string_view parts, scratch& room) {
  utf8_writer out(room.room(parts.size()));
  for (std::size_t opening = 0; (opening = parts.find('\'')) != std::string_view::npos;) {
    std::size_t closing = parts.find('\'', opening + 1);
    while (parts.substr(closing).starts_with("''")) closing = parts.find('\'', closing + 2);
    const bool is_unistr = parts.substr(0, opening).find('(') != std::string_view::npos;
    (is_unistr ? write_unistr : write_undoubled)(parts.substr(opening + 1, closing - opening - 1), out);
    parts.remove_prefix(closing + 1);
  }
  return room.keep(out.end());
}

std::string_view lower_case_hex(std::string_view payload, scratch& room) {
  char* out = room.room(payload.size());
  unsigned char faults = payload.size() % 2;
  for (std::size_t i = 0; i < payload.size(); ++i) {  // Without branches, so that the compiler vectorises it.
    const char lower = static_cast<char>(payload[i] | 0x20);
    faults |= static_cast<unsigned char>(payload[i] - '0') > 9 && static_cast<unsigned char>(lower - 'a') > 5;
    out[i] = lower;
  }
  if (faults != 0) throw not_hex;
  return room.keep(out + payload.size());
}

std::string_view hex_to_bytes(std::string_view payload, scratch& room) {
  if (payload.size() % 2 != 0) throw not_hex;
  char* out = room.room(payload.size() / 2);
  for (std::size_t i = 0; i < payload.size(); i += 2) {
    const int high = scan::hex_value(payload[i]);
    const int low = scan::hex_value(payload[i + 1]);
    if (high < 0 || low < 0) throw not_hex;
    *out++ = static_cast<char>(high * 16 + low);
  }
  return room.keep(out);
}

std::string_view bytes_to_hex(std::string_view bytes, scratch& room) {
  char* out = room.room(2 * bytes.size());
  for (const char byte : bytes) out = scan::write_hex_byte(byte, out);
  return room.keep(out);
}

std::string_view utf16be_to_utf8(std::string_view bytes, scratch& room) {
  if (bytes.size() % 2 != 0) throw value_error{"UTF-16 text, which has an even number of bytes"};
  utf8_writer out(room.room(2 * bytes.size()));
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    out.unit(static_cast<std::uint8_t>(bytes[i]) << 8 | static_cast<std::uint8_t>(bytes[i + 1]));
  }
  return room.keep(out.end());
}

int take_code_point(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const std::size_t ones = std::countl_one(lead);
  const std::size_t size = std::max<std::size_t>(ones, 1);
  if (ones == 1 || ones > 4 || size > text.size()) return -1;
  int code = lead & (0x7F >> ones);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return -1;
    code = code << 6 | (next & 0x3F);
  }
  constexpr int least[] = {0, 0, 0x80, 0x800, 0x10000};
  text.remove_prefix(size);
  return code < least[size] || code > 0x10FFFF ? -1 : code;
}

std::string_view checked_utf8(std::string_view bytes, bool pair_surrogates, scratch& room) {
  utf8_writer out(room.room(bytes.size()));
  while (!bytes.empty()) {
    const int code = take_code_point(bytes);
    if (code < 0 || (!pair_surrogates && (scan::is_high_surrogate(code) || scan::is_low_surrogate(code)))) {
      throw value_error{"UTF-8 text", "name the database's character set with --db-charset"};
    }
    out.unit(code);
  }
  return room.keep(out.end());
}

}  // namespace redoflow
