#include "parser/lob/lob_value.hpp"

#include <algorithm>
#include <cstring>

#include "grammar/scan/characters.hpp"
#include "parser/values/text.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

// Written data is bounded by the input, but a gap costs memory for a few digits of an offset.
constexpr std::uint64_t gap_max = std::uint64_t{16} << 20;
constexpr char32_t second_half = 0xFFFFFFFF;  // Follows a character that counts twice.

void append_unit(std::string& units, char32_t unit) {
  units.append(reinterpret_cast<const char*>(&unit), sizeof unit);
}

char32_t unit_at(std::string_view units, std::size_t index) {
  char32_t unit = 0;
  std::memcpy(&unit, units.data() + index * sizeof unit, sizeof unit);
  return unit;
}

void require_offset(std::uint64_t offset) {
  if (offset == 0) throw value_error{"a LOB offset of at least 1"};
}

}  // namespace

lob_value::lob_value(bool binary, std::optional<std::string_view> content) : binary_(binary) {
  if (!content) return;
  units_ = to_units(*content);
  known_.assign(units_.size() / unit_bytes(), true);
  length_ = known_.size();
}

std::string lob_value::to_units(std::string_view data) const {
  if (binary_) return std::string(data);
  std::string units;
  while (!data.empty()) {
    const int code = take_code_point(data);
    if (code < 0) throw value_error{"UTF-8 text"};
    append_unit(units, code);
    if (counts_utf16_ && code > 0xFFFF) append_unit(units, second_half);
  }
  return units;
}

void lob_value::count_in_utf16() {
  counts_utf16_ = true;
  if (const std::optional<std::string> whole = content()) {
    units_ = to_units(*whole);
    known_.assign(units_.size() / unit_bytes(), true);
    length_ = known_.size();
  }
}

void lob_value::write(std::uint64_t offset, std::uint64_t amount, std::string_view data) {
  require_offset(offset);
  std::string units = to_units(data);
  const auto is_astral_lead = [](char c) { return static_cast<unsigned char>(c) >= 0xF0; };
  const std::uint64_t astral =
      binary_ || counts_utf16_ ? 0 : std::count_if(data.begin(), data.end(), is_astral_lead);
  if (astral > 0 && amount == units.size() / unit_bytes() + astral) {
    count_in_utf16();
    units = to_units(data);
  }
  if (amount > units.size() / unit_bytes()) {
    throw value_error{"a buffer as long as the amount to write",
                      "check that the export has not changed the text"};
  }

  const std::uint64_t begin = offset - 1;
  if (begin > known_.size() + gap_max) {
    if (length_ == known_.size()) throw value_error{"a LOB write within 16 Mi of the data before it"};
    if (length_) length_ = std::max(*length_, begin + amount);
    return;  // What lies between is unknown, so nothing is gained by keeping this.
  }
  if (begin + amount > known_.size()) resize(begin + amount);
  if (length_ && begin > *length_) blank(*length_, begin);
  if (length_) length_ = std::max(*length_, begin + amount);
  units_.replace(begin * unit_bytes(), amount * unit_bytes(), units, 0, amount * unit_bytes());
  std::fill_n(known_.begin() + begin, amount, true);
}

void lob_value::trim(std::uint64_t length) {
  if (length < known_.size()) resize(length);
  length_ = length;
}

void lob_value::erase(std::uint64_t offset, std::uint64_t amount) {
  require_offset(offset);
  const std::uint64_t begin = std::min<std::uint64_t>(offset - 1, known_.size());
  blank(begin, begin + std::min<std::uint64_t>(amount, known_.size() - begin));
}

void lob_value::resize(std::uint64_t units) {
  units_.resize(units * unit_bytes());
  known_.resize(units, false);
}

void lob_value::blank(std::uint64_t begin, std::uint64_t end) {
  const std::string unit = binary_ ? std::string(1, '\0') : to_units(" ");
  for (std::uint64_t i = begin; i < end; ++i) {
    unit.copy(units_.data() + i * unit.size(), unit.size());
    known_[i] = true;
  }
}

std::optional<std::string> lob_value::content() const {
  if (length_ != known_.size() || std::find(known_.begin(), known_.end(), false) != known_.end())
    return std::nullopt;
  if (binary_) return units_;
  std::string text(units_.size(), '\0');
  char* out = text.data();
  for (std::size_t i = 0; i < known_.size(); ++i) {
    const char32_t unit = unit_at(units_, i);
    if (unit != second_half) out = scan::write_utf8(static_cast<int>(unit), out);
  }
  text.resize(out - text.data());
  return text;
}

}  // namespace redoflow
