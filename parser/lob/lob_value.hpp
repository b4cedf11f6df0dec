// A LOB as far as writes, trims and erases have made it known.
//
// Offsets start at 1 and count bytes in a BLOB and characters in text. A character above U+FFFF counts once,
// unless a write's amount shows that this server counts it twice. Each call throws value_error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow {

class lob_value {
 public:
  // Without `content`, nothing is known at first, not even the length.
  lob_value(bool binary, std::optional<std::string_view> content);

  void write(std::uint64_t offset, std::uint64_t amount, std::string_view data);
  void trim(std::uint64_t length);
  void erase(std::uint64_t offset, std::uint64_t amount);

  // Bytes or UTF-8; nothing while any part is unknown.
  std::optional<std::string> content() const;

 private:
  std::size_t unit_bytes() const { return binary_ ? 1 : sizeof(char32_t); }
  std::string to_units(std::string_view data) const;
  void count_in_utf16();
  void resize(std::uint64_t units);
  void blank(std::uint64_t begin, std::uint64_t end);

  bool binary_;
  bool counts_utf16_ = false;
  std::string units_;  // A byte each in a BLOB, else a char32_t each.
  std::vector<bool> known_;
  std::optional<std::uint64_t> length_;  // May exceed the units held, which leaves the rest unknown.
};

}  // namespace redoflow
