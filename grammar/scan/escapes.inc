// Removes and adds the escapes of CSV and JSON. A dump escapes every '"' of the SQL, two for each column, so
// those are dropped a vector at a time.

// Bit i is the parity of bits 0 to i.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX2
  return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(bits), _mm_set1_epi8(-1), 0));
#else
#pragma GCC unroll 6
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// Copies the first `size` of 64 bytes, but for the dropped ones.
HWY_INLINE char* copy_prefix_without(const char* in, std::size_t size, std::uint64_t dropped, char* out) {
  dropped &= low_bits(size);
  if (HWY_TARGET != HWY_AVX3_DL && dropped == 0) {
    copy32(in, out);
    copy32(in + 32, out + 32);
  } else {
    copy64_without(in, dropped, out);
  }
  return out + size - std::popcount(dropped);
}

void take_csv_fields(csv_walk& shared) {
  csv_walk walk = shared;
  for (std::size_t start = 1; start != 0; walk.in += start) {
    const char* const in = walk.in;
    const std::uint64_t quotes = equal64(in, '"');
    const std::uint64_t quotes_and_feeds = quotes | equal64(in, '\n');
    const std::uint64_t quotes_and_blanks = at_most64(in, '"');
    start = 0;
    for (std::uint64_t ends = equal64(in, walk.separator) & low_bits(walk.in_end - in); ends != 0;
         ends &= ends - 1) {
      const std::uint64_t first = std::uint64_t{1} << start;
      const std::uint64_t end = ends & -ends;
      const std::uint64_t inside = end - first;
      std::string_view value(in + start, std::countr_zero(ends) - start);
      bool is_plain = walk.column != walk.columns_end && *walk.column != 0;
      if ((quotes & first) != 0) {
        is_plain &= (quotes_and_feeds & inside) == first + (end >> 1) && (quotes & end >> 1) != 0;
        value = {value.data() + 1, value.size() - 2};
      } else {
        is_plain &= (quotes_and_blanks & inside) == 0 && (value.size() - 1 >= 6 || is_digit(value.front()));
      }
      if (!is_plain) {
        walk.in += start;
        shared = walk;
        return;
      }
      const int column = *walk.column++ & 31;
      walk.values[column] = value;
      walk.present |= 1U << column;
      walk.filled += value.empty() ? 0 : 1;
      start = std::countr_zero(ends) + 1;
    }
  }
  shared = walk;
}

unescaped_text unescape_csv(const char* in, const char* in_end, char* out) {
  std::size_t line_feeds = 0;
  std::uint64_t inside_pair = 0;  // All ones when the last vector ended on the first quote of a pair.
  for (; in < in_end; in += 64) {
    __builtin_prefetch(out + 512, 1);
    const std::size_t left = in_end - in;
    const std::uint64_t quotes = equal64(in, '"') & low_bits(left);
    const std::uint64_t before_quote = (quotes >> 1) | std::uint64_t{left > 64 && in[64] == '"'} << 63;
    const std::uint64_t odd_quotes = quotes & (running_parity(quotes) ^ inside_pair);
    const std::uint64_t feeds = equal64(in, '\n');
    if (const std::uint64_t closing = odd_quotes & ~before_quote; closing != 0) {
      const std::size_t size = std::countr_zero(closing);
      return {in + size + 1, copy_prefix_without(in, size, odd_quotes, out),
              line_feeds + std::popcount(feeds & low_bits(size))};
    }
    out = copy_prefix_without(in, 64, odd_quotes, out);
    line_feeds += std::popcount(feeds);
    inside_pair = -(odd_quotes >> 63);
  }
  return {nullptr, out, line_feeds};
}

unescaped_text unescape_json(const char* in, const char* in_end, char* out) {
  // Most strings are short names, with no escape in them.
  if (const std::size_t size = std::countr_zero(json_special32(in));
      size < 32 && in + size < in_end && in[size] == '"') {
    copy32(in, out);
    return {in + size + 1, out + size};
  }
  while (in < in_end) {
    if (*in == '"') return {in + 1, out};
    // From here on, a quote that a backslash does not precede shows as a stop one byte early.
    for (;;) {
      __builtin_prefetch(out + 512, 1);
      const std::uint64_t backslashes = equal64(in, '\\');
      const std::uint64_t stops = (backslashes ^ equal64(in + 1, '"')) | at_most64(in, 0x1f);
      const std::size_t left = in_end - in;
      if (HWY_LIKELY(stops == 0 && left > 64)) {
        out = copy_prefix_without(in, 64, backslashes, out);
        in += 64;
        continue;
      }
      const std::size_t size = std::min<std::size_t>(left, std::countr_zero(stops));
      out = copy_prefix_without(in, size, backslashes, out);
      in += size;
      break;
    }
    if (in == in_end || static_cast<unsigned char>(*in) < ' ') break;
    if (*in != '\\') {
      *out++ = *in++;
    } else if (!read_json_escape(in, in_end, out)) {
      break;
    }
  }
  return {nullptr, out};
}

char* escape_json(std::string_view text, char* out) {
  const char* in = text.data();
  const char* const in_end = in + text.size();
  while (in_end - in >= 64) {
    __builtin_prefetch(out + 1024, 1);
    const std::size_t clean = std::countr_zero(json_special64(in));
    store64(load64(in), out);
    if (HWY_LIKELY(clean == 64)) {
      in += 64;
      out += 64;
    } else {
      out = write_json_byte(in[clean], out + clean);
      in += clean + 1;
    }
  }
  while (in_end - in >= 32) {
    const std::uint32_t special = json_special32(in);
    copy32(in, out);
    if (HWY_LIKELY(special == 0)) {
      in += 32;
      out += 32;
    } else {
      const std::size_t clean = std::countr_zero(special);
      out = write_json_byte(in[clean], out + clean);
      in += clean + 1;
    }
  }
  if (text.size() >= 32 && json_special32(in_end - 32) == 0) {
    out += in_end - in;
    copy32(in_end - 32, out - 32);  // Overlaps bytes that were copied unchanged.
    return out;
  }
  if (copy_if_plain(in, static_cast<std::size_t>(in_end - in) % 32, out)) return out + (in_end - in);
  for (; in != in_end; ++in) out = write_json_byte(*in, out);
  return out;
}
