// Writes the members of a JSON object whose keys and values are short, with no branch on a value's kind or
// size.

std::size_t write_members(member_walk& shared) {
  const member_walk walk = shared;
  char* out = walk.out;
  std::size_t count = 0;
  for (; count < walk.count; ++count) {
    member_value value;
    std::memcpy(&value, static_cast<const char*>(walk.values) + count * sizeof value, sizeof value);
    const member_key& key = walk.keys[value.key];
    const member_wrapping around = walk.wrappings[value.wrapping];
    const std::size_t key_size = key.size;
    walk.starts[count] = out - walk.base;
    if (!value.is_short_and_plain || key_size == 0) break;
    __builtin_prefetch(out + 1024, 1);
    // All is loaded before the first store whose address has to be computed.
    const bytes64 text = load64(value.data);
    copy32(reinterpret_cast<const char*>(&key), out);
    std::memcpy(out += key_size, around.before, sizeof around.before);
    store64(text, out += around.before_size);
    std::memcpy(out += value.size, around.after, sizeof around.after);
    out += around.after_size;
  }
  shared.out = out;
  return count;
}
