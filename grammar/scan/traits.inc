// Tells which values can be passed on as they are. There is no branch on the data, since the kinds of value
// alternate too irregularly for a branch predictor.

HWY_INLINE bool is_short_and_plain(const char* at, std::uint32_t size) {
  const std::uint64_t special = json_special32(at) | std::uint64_t{json_special32(at + 32)} << 32;
  return size - 1 < static_cast<std::uint32_t>(std::countr_zero(special));
}

HWY_INLINE bool is_json_number(const char* at, std::uint32_t size) {
  const std::uint64_t inside = (std::uint64_t{1} << (size & 63)) - 1;
  const std::uint64_t digits = digits32(at) & inside;
  const std::uint64_t minus = *at == '-' ? 1 : 0;
  const std::uint64_t first = minus + 1;
  const std::uint64_t others = (inside ^ digits) - minus;
  const std::uint64_t before_digit = digits >> 1;
  // At most one other byte: a point between digits. The first is a digit, and a zero only when alone.
  const std::uint64_t faults = (others & (others - 1)) | (others & ~(equal32(at, '.') & before_digit)) |
                               ((~digits | (equal32(at, '0') & before_digit)) & first) | (size >> 6);
  return faults == 0;
}

template <bool MarksPlain>
void classify(const padded_text& shared, std::span<grammar::item> items) {
  const padded_text text = shared;
  for (grammar::item& value : items) {
    const char* at = text.at(value.offset);
    unsigned traits = unsigned{is_json_number(at, value.size)} * grammar::trait::json_number;
    if (MarksPlain) traits += unsigned{is_short_and_plain(at, value.size)} * grammar::trait::short_and_plain;
    value.traits |= traits;
  }
}
