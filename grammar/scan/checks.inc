// Tells which values can be passed on as they are. Each kind of check has its own loop with no branch on the
// data, since the kinds of value alternate too irregularly for a branch predictor.

HWY_INLINE bool is_short_and_plain(const char* at, std::uint32_t size) {
  return size - 1 < static_cast<std::uint32_t>(std::countr_zero(json_special64(at)));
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

template <typename Test>
HWY_INLINE std::uint64_t failing(const padded_text& text, const grammar::item* items, std::uint64_t chosen,
                                 Test test) {
  std::uint64_t failed = 0;
  for (; chosen != 0; chosen &= chosen - 1) {
    const grammar::item& value = items[std::countr_zero(chosen)];
    failed |= chosen & -chosen & (std::uint64_t{test(text.at(value.offset), value.size)} - 1);
  }
  return failed;
}

std::uint64_t check_values(const padded_text& text, std::span<const grammar::item> items,
                           const check* checks) {
  const auto wanting = [&](check wanted) HWY_ATTR {
    return equal64(reinterpret_cast<const char*>(checks), static_cast<char>(wanted)) & low_bits(items.size());
  };
  return wanting(check::fails) |
         failing(text, items.data(), wanting(check::json_number),
                 [](const char* at, std::uint32_t size) HWY_ATTR { return is_json_number(at, size); }) |
         failing(text, items.data(), wanting(check::short_and_plain),
                 [](const char* at, std::uint32_t size) HWY_ATTR { return is_short_and_plain(at, size); });
}
