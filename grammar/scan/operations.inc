// The few vector operations that the algorithms are written in. Bit i of a result stands for byte i.

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

template <typename Test>
HWY_INLINE std::uint32_t bits_where(const char* at, Test test) {
  std::uint32_t bits = 0;
  for (unsigned i = 0; i < 32; ++i) bits |= std::uint32_t{test(static_cast<unsigned char>(at[i]), i)} << i;
  return bits;
}

HWY_INLINE std::uint32_t equal32(const char* at, char wanted) {
  return bits_where(at, [=](unsigned char c, unsigned) { return c == static_cast<unsigned char>(wanted); });
}
HWY_INLINE std::uint32_t same32(const char* at, const char* other) {
  return bits_where(at,
                    [=](unsigned char c, unsigned i) { return c == static_cast<unsigned char>(other[i]); });
}
HWY_INLINE std::uint32_t digits32(const char* at) {
  return bits_where(at, [](unsigned char c, unsigned) { return c >= '0' && c <= '9'; });
}
HWY_INLINE std::uint32_t json_special32(const char* at) {
  return bits_where(at, [](unsigned char c, unsigned) { return c < 0x20 || c == '"' || c == '\\'; });
}
HWY_INLINE void copy32(const char* in, char* out) { std::memcpy(out, in, 32); }
HWY_INLINE char* copy64_without(const char* in, std::uint64_t dropped, char* out) {
  for (unsigned i = 0; i < 64; ++i) {
    *out = in[i];
    out += 1 - ((dropped >> i) & 1);
  }
  return out;
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using lanes = hn::CappedTag<std::uint8_t, 32>;
constexpr std::size_t lane_count = hn::MaxLanes(lanes());

HWY_INLINE hn::Vec<lanes> load(const char* at) {
  return hn::LoadU(lanes(), reinterpret_cast<const std::uint8_t*>(at));
}
HWY_INLINE hn::Vec<lanes> all(char byte) { return hn::Set(lanes(), static_cast<std::uint8_t>(byte)); }
HWY_INLINE hn::Mask<lanes> at_most(hn::Vec<lanes> bytes, char most) {
  return hn::Eq(hn::Min(bytes, all(most)), bytes);
}
HWY_INLINE std::uint32_t bits_of(hn::Mask<lanes> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(lanes(), mask, bytes);
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes, lane_count / 8);
  return bits;
}

HWY_INLINE std::uint32_t equal32(const char* at, char wanted) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count) bits |= bits_of(hn::Eq(load(at + i), all(wanted))) << i;
  return bits;
}
HWY_INLINE std::uint32_t same32(const char* at, const char* other) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count)
    bits |= bits_of(hn::Eq(load(at + i), load(other + i))) << i;
  return bits;
}
HWY_INLINE std::uint32_t digits32(const char* at) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count)
    bits |= bits_of(at_most(hn::Sub(load(at + i), all('0')), 9)) << i;
  return bits;
}
HWY_INLINE std::uint32_t json_special32(const char* at) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count) {
    const auto bytes = load(at + i);
    // Flipping bit 1 takes '"' to 0x20 and keeps control characters below it.
    bits |= bits_of(hn::Or(at_most(hn::Xor(bytes, all(2)), 0x20), hn::Eq(bytes, all('\\')))) << i;
  }
  return bits;
}
HWY_INLINE void copy32(const char* in, char* out) {
  for (std::size_t i = 0; i < 32; i += lane_count) {
    hn::StoreU(load(in + i), lanes(), reinterpret_cast<std::uint8_t*>(out + i));
  }
}
HWY_INLINE char* copy64_without(const char* in, std::uint64_t dropped, char* out) {
  const hn::Full64<std::uint8_t> eight;
  // All loads come first. Where the CPU does not let a load pass a store whose address it has yet to compute,
  // as in many virtual machines, mixing them takes twice as long.
  hn::Vec<decltype(eight)> packed[8];
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i) {
    const auto bytes = hn::LoadU(eight, reinterpret_cast<const std::uint8_t*>(in + 8 * i));
    packed[i] = hn::TableLookupBytes(
        bytes, hn::LoadU(eight, packing.order[static_cast<std::uint8_t>(dropped >> 8 * i)]));
  }
  const std::uint64_t kept = ~dropped;
  hn::StoreU(packed[0], eight, reinterpret_cast<std::uint8_t*>(out));
#pragma GCC unroll 8
  for (unsigned i = 1; i < 8; ++i) {
    hn::StoreU(packed[i], eight, reinterpret_cast<std::uint8_t*>(out + std::popcount(kept << (64 - 8 * i))));
  }
  return out + std::popcount(kept);
}

#endif

HWY_INLINE std::uint64_t equal64(const char* at, char wanted) {
  return equal32(at, wanted) | std::uint64_t{equal32(at + 32, wanted)} << 32;
}

HWY_INLINE std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

HWY_INLINE std::uint64_t differences(const char* at, const pattern& wanted) {
  return ~std::uint64_t{same32(at, wanted.bytes)} & wanted.needed;
}
HWY_INLINE bool starts_with(const char* at, const pattern& wanted) { return differences(at, wanted) == 0; }

HWY_INLINE std::uint64_t differences(const char* at, fixed_word wanted) {
  std::uint64_t found = 0;
  std::memcpy(&found, at, 8);
  return (found ^ wanted.bytes) & low_bits(8 * wanted.size());
}
HWY_INLINE bool starts_with(const char* at, fixed_word wanted) { return differences(at, wanted) == 0; }
