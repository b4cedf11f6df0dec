#include "pipeline/base/errors.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "parser/values/text.hpp"

namespace redoflow {

std::string place_in_file(std::string_view file, std::uint64_t line) {
  return line == 0 ? std::string(file) : fmt::format("{}:{}", file, line);
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::string_view rest = text;
    const int code = take_code_point(rest);
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    const bool is_character = (code < 0xD800 || code > 0xDFFF) && (code | 1) != 0xFFFF;
    if (code >= 0x20 && (code < 0x7F || code >= 0xA0) && is_character && !reorders) {
      shown += text.substr(0, text.size() - rest.size());
      text = rest;
    } else {
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return shown;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string_view start_of_text(std::string_view text, std::size_t bytes_max) {
  std::size_t size = std::min(text.size(), bytes_max);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::string_view units[] = {"", "K", "M", "G", "T"};
  std::size_t unit = 0;
  for (; unit + 1 < std::size(units) && bytes != 0 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return std::to_string(bytes).append(units[unit]);
}

std::string system_reason() { return std::generic_category().message(errno); }

void fail_assertion(const char* rule, const char* file, int line) {
  fmt::print(stderr, "redoflow: internal error: {} does not hold at {}:{}\n", rule, file, line);
  std::abort();
}

}  // namespace redoflow
