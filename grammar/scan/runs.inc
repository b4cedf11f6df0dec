// Skips over list items that are spelled as predicted.
//
// An item is taken only when what follows it shows that it has ended. Everything else, errors included, is
// left to the declarative rules. One step reads at most a name, " = ", an opening, 64 bytes, a closing and a
// joint, which fits in padded_text::window.

// LogMiner's own punctuation for each kind of list.
struct punctuation {
  std::string_view null;
  std::string_view assign;
  std::string_view joint;
};
constexpr punctuation punctuation_of(list_kind list) {
  switch (list) {
    case list_kind::assignments: return {" = NULL", " = ", ", "};
    case list_kind::terms: return {" IS NULL", " = ", " and "};
    default: return {"NULL", "", ","};
  }
}

template <list_kind List>
HWY_INLINE bool list_ends(const padded_text& text, std::size_t offset) {
  const char* at = text.at(offset);
  if (List == list_kind::names || List == list_kind::values) return *at == ')';
  return *at == ';' || offset == text.size() ||
         (List == list_kind::assignments && starts_with(at, " where "));
}

HWY_INLINE std::size_t next_quote(const padded_text& text, std::size_t from) {
  for (; from < text.size(); from += 128) {
    const char* at = text.at(from);
    const std::uint64_t first = equal64(at, '\'');
    const std::uint64_t second = equal64(at + 64, '\'');
    if ((first | second) != 0)
      return from + std::countr_zero(first) + (first != 0 ? 0 : std::countr_zero(second));
  }
  return text.size();
}

std::size_t find_quote(const padded_text& text, std::size_t from) { return next_quote(text, from); }

HWY_INLINE std::uint16_t look_up_name(const run& walk, const char* at) {
  if (*at != '"') return 0;
  const std::size_t size = std::countr_zero(equal32(at, '"') & ~1U) + 1;
  if (size > pattern::capacity) return 0;
  for (std::size_t slot = hash_name(at, size);; ++slot) {
    const std::uint16_t id = walk.name_index[slot & walk.name_index_mask];
    if (id == 0 || starts_with(at, walk.columns[id].name)) return id;
  }
}

// The column named at `at`, or 0. The expected one is tried before any hashing.
template <list_kind List>
HWY_INLINE std::uint16_t match_name(const run& walk, std::uint16_t previous, const char* at) {
  std::uint16_t& expected = walk.columns[previous].next[static_cast<int>(List)];
  if (HWY_LIKELY(starts_with(at, walk.columns[expected].name))) return expected;
  const std::uint16_t found = look_up_name(walk, at);
  if (found != 0) expected = found;
  return found;
}

std::size_t skip_names(run& shared, std::size_t from) {
  run walk = shared;
  std::size_t taken = from;
  while (walk.names_out != walk.names_end) {
    const char* at = walk.text.at(from);
    const std::uint16_t id = match_name<list_kind::names>(walk, walk.previous, at);
    if (id == 0) break;
    const std::size_t size = walk.columns[id].name.size;
    if (at[size] != ',' && at[size] != ')') break;
    *walk.names_out++ = walk.previous = id;
    taken = from + size;
    if (at[size] == ')') break;
    from = taken + 1;
  }
  shared.names_out = walk.names_out;
  shared.previous = walk.previous;
  return taken;
}

// The length of a bare number without an exponent, or 0.
HWY_INLINE std::size_t bare_number_size(const char* at) {
  const std::size_t sign = *at == '-' ? 1 : 0;
  const std::size_t size = std::countr_one(digits32(at + sign) | equal32(at + sign, '.'));
  return size == 0 ? 0 : sign + size;
}

// Finishes a payload that is long or has doubled quotes. Gives the offset after the closing, or 0.
HWY_INLINE std::size_t finish_long_value(const padded_text& text, const value_shape& shape,
                                         grammar::item& value) {
  std::size_t quote = value.offset + value.size;
  for (;; quote += 2) {
    quote = next_quote(text, quote);
    if (quote == text.size()) return 0;
    if (text.at(quote)[1] != '\'') break;
    value.traits = grammar::trait::doubled_quotes;
  }
  value.size = quote - value.offset;
  return starts_with(text.at(quote), shape.closing) ? quote + shape.closing.size : 0;
}

template <list_kind List>
std::size_t skip_items(run& shared, std::size_t from) {
  constexpr punctuation marks = punctuation_of(List);
  run walk = shared;  // A copy, so that writing an item does not force its members out of their registers.
  std::size_t taken = from;
  while (walk.out != walk.out_end) {
    const char* const start = walk.text.at(from);
    const char* at = start;
    std::uint16_t id = 0;
    if constexpr (List == list_kind::values) {
      id = *walk.value_columns++;
    } else {
      if (HWY_UNLIKELY(starts_with(at, "a."))) at += 2;
      id = match_name<List>(walk, walk.previous, at);
      if (id == 0) break;
      at += walk.columns[id].name.size;
    }

    grammar::item& value = *walk.out;
    std::size_t end = 0;
    if (starts_with(at, marks.null)) {
      at += marks.null.size();
      end = from + (at - start);
      value = {.offset = static_cast<std::uint32_t>(end), .column = id};
    } else {
      if (!starts_with(at, marks.assign)) break;
      at += marks.assign.size();
      const value_shape& shape = walk.shapes[walk.columns[id].shape];
      if (HWY_LIKELY(starts_with(at, shape.opening))) {
        at += shape.opening.size;
        const std::uint32_t size = std::countr_zero(equal64(at, '\''));
        value = {static_cast<std::uint32_t>(from + (at - start)), size, id, shape.mask, shape.form};
        at += size;
        if (HWY_LIKELY(starts_with(at, shape.closing) && at[1] != '\'')) {
          at += shape.closing.size;
          end = from + (at - start);
        } else {
          end = finish_long_value(walk.text, shape, value);
          if (end == 0) break;
          at = walk.text.at(end);
        }
      } else {
        const std::uint32_t size = bare_number_size(at);
        if (size == 0) break;
        value = {static_cast<std::uint32_t>(from + (at - start)), size, id, 0,
                 grammar::spelling::bare_number};
        at += size;
        end = from + (at - start);
      }
    }

    const bool goes_on = starts_with(at, marks.joint);
    if (!goes_on && !list_ends<List>(walk.text, end)) break;
    ++walk.out;
    walk.previous = id;
    taken = end;
    if (!goes_on) break;
    from = end + marks.joint.size();
  }
  shared.out = walk.out;
  shared.previous = walk.previous;
  return taken;
}

// Has no branch on the data: the kinds of value alternate too irregularly for a branch predictor.
void classify(const padded_text& shared, std::span<grammar::item> items) {
  const padded_text text = shared;
  for (grammar::item& value : items) {
    const char* at = text.at(value.offset);
    const std::uint32_t size = value.size;
    const std::uint64_t special = json_special32(at) | std::uint64_t{json_special32(at + 32)} << 32;
    const unsigned plain = unsigned{size - 1 < static_cast<std::uint32_t>(std::countr_zero(special))};

    const std::uint64_t inside = (std::uint64_t{1} << (size & 63)) - 1;
    const std::uint64_t digits = digits32(at) & inside;
    // A point counts only between digits, and only the first.
    const std::uint64_t points = equal32(at, '.') & (digits << 1) & (digits >> 1);
    const std::uint64_t minus = *at == '-' ? 1 : 0;
    const std::uint64_t first = minus + 1;
    const std::uint64_t faults = (inside ^ (digits | (points & -points) | minus)) | (~digits & first) |
                                 (equal32(at, '0') & first & (digits >> 1)) | (size >> 6);
    value.traits |=
        plain * grammar::trait::short_and_plain + unsigned{faults == 0} * grammar::trait::json_number;
  }
}
