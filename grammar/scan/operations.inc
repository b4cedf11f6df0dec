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
HWY_INLINE std::uint32_t at_most32(const char* at, char most) {
  return bits_where(at, [=](unsigned char c, unsigned) { return c <= static_cast<unsigned char>(most); });
}
HWY_INLINE void copy32(const char* in, char* out) { std::memcpy(out, in, 32); }
using bytes64 = std::array<char, 64>;
HWY_INLINE bytes64 load64(const char* at) { return word_at<bytes64>(at); }
HWY_INLINE void store64(const bytes64& bytes, char* out) { std::memcpy(out, &bytes, 64); }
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
// Flipping bit 1 takes '"' to 0x20 and keeps control characters below it.
HWY_INLINE hn::Mask<lanes> json_specials(hn::Vec<lanes> bytes) {
  return hn::Or(at_most(hn::Xor(bytes, all(2)), 0x20), hn::Eq(bytes, all('\\')));
}
HWY_INLINE std::uint32_t json_special32(const char* at) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count) bits |= bits_of(json_specials(load(at + i))) << i;
  return bits;
}
HWY_INLINE void copy32(const char* in, char* out) {
  for (std::size_t i = 0; i < 32; i += lane_count) {
    hn::StoreU(load(in + i), lanes(), reinterpret_cast<std::uint8_t*>(out + i));
  }
}
using widest = hn::CappedTag<std::uint8_t, 64>;
struct bytes64 {
  static constexpr std::size_t step = hn::MaxLanes(widest());
  hn::Vec<widest> parts[64 / step];
};
HWY_INLINE bytes64 load64(const char* at) {
  bytes64 bytes;
  for (std::size_t i = 0; i < 64; i += bytes64::step)
    bytes.parts[i / bytes64::step] = hn::LoadU(widest(), reinterpret_cast<const std::uint8_t*>(at + i));
  return bytes;
}
HWY_INLINE void store64(const bytes64& bytes, char* out) {
  for (std::size_t i = 0; i < 64; i += bytes64::step)
    hn::StoreU(bytes.parts[i / bytes64::step], widest(), reinterpret_cast<std::uint8_t*>(out + i));
}
HWY_INLINE std::uint32_t at_most32(const char* at, char most) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 32; i += lane_count) bits |= bits_of(at_most(load(at + i), most)) << i;
  return bits;
}
#if HWY_TARGET != HWY_AVX3_DL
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

#endif

HWY_INLINE std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// copy_if_plain() takes fewer than 32 bytes and reads no others. It says whether JSON escapes none of them.
#if HWY_TARGET == HWY_AVX3_DL

HWY_INLINE std::uint64_t equal64(const char* at, char wanted) {
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(wanted));
}
HWY_INLINE std::uint64_t at_most64(const char* at, char most) {
  return _mm512_cmple_epu8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(most));
}
HWY_INLINE std::uint64_t json_special64(const char* at) {
  const __m512i flipped = _mm512_xor_si512(_mm512_loadu_si512(at), _mm512_set1_epi8(2));
  return _mm512_cmple_epu8_mask(flipped, _mm512_set1_epi8(0x20)) | equal64(at, '\\');
}
HWY_INLINE char* copy64_without(const char* in, std::uint64_t dropped, char* out) {
  _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(~dropped, _mm512_loadu_si512(in)));
  return out + std::popcount(~dropped);
}
HWY_INLINE bool copy_if_plain(const char* in, std::size_t size, char* out) {
  const hn::Vec<lanes> bytes = {_mm256_mask_loadu_epi8(all('a').raw, (1U << size) - 1, in)};
  hn::StoreU(bytes, lanes(), reinterpret_cast<std::uint8_t*>(out));
  return bits_of(json_specials(bytes)) == 0;
}

#else

HWY_INLINE std::uint64_t equal64(const char* at, char wanted) {
  return equal32(at, wanted) | std::uint64_t{equal32(at + 32, wanted)} << 32;
}
HWY_INLINE std::uint64_t at_most64(const char* at, char most) {
  return at_most32(at, most) | std::uint64_t{at_most32(at + 32, most)} << 32;
}
HWY_INLINE std::uint64_t json_special64(const char* at) {
  return json_special32(at) | std::uint64_t{json_special32(at + 32)} << 32;
}
HWY_INLINE bool copy_if_plain(const char* in, std::size_t size, char* out) {
  if (size < 8) return size == 0;
  const auto specials = [](std::uint64_t word) {
    const std::uint64_t borrows = (word - each_byte * ' ') | ((word ^ each_byte * '"') - each_byte) |
                                  ((word ^ each_byte * '\\') - each_byte);
    return borrows & ~word & each_byte * 0x80;
  };
  std::uint64_t found = specials(word_at(in + size - 8));
  for (std::size_t i = 0; i + 8 < size; i += 8) found |= specials(word_at(in + i));
  copy_text({in, size}, out);
  return found == 0;
}

#endif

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
