#include "pipeline/sources/oracle/dump/row_ends.hpp"

#include <algorithm>
#include <cstring>

#include "pipeline/sources/oracle/dump/tool_lines.hpp"

namespace redoflow {
namespace {

// Or 0. Lines can be long, and rfind looks at one byte at a time.
std::size_t after_last(char wanted, std::string_view text) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), wanted, text.size());
  return found == nullptr ? 0 : static_cast<const char*>(found) + 1 - text.data();
}

// A CSV line end counts only outside quotes. Even in the middle of a file that can be told, since a quote
// that follows an ordinary character cannot open a field.
std::size_t last_row_end_in(std::string_view text, bool starts_at_row, const file_layout& layout) {
  if (layout.form == syntax::json_lines) return after_last('\n', text);
  std::size_t last = 0;
  bool known = starts_at_row;
  bool inside = false;
  char before = ' ';
  for (std::size_t i = 0; i < text.size(); before = text[i++]) {
    if (text[i] > '"') continue;
    if (text[i] == '"') {
      const bool was_inside =
          before != '"' && before != ' ' && before != layout.separator && before != layout.line_end;
      known = known || was_inside;
      inside = !was_inside && !inside;
    } else if (text[i] == layout.line_end && known && !inside) {
      last = i + 1;
    }
  }
  return last;
}

}  // namespace

std::size_t last_row_end(std::size_t size, const file_layout& layout, const text_fetcher& fetch) {
  for (std::size_t window = 2 << 10;; window *= 3) {
    const std::size_t begin = size - std::min(size, window);
    const std::size_t cut = last_row_end_in(fetch(begin, size - begin), begin == 0, layout);
    if (cut != 0) return begin + cut;
    if (begin == 0) return 0;
  }
}

std::size_t end_before_prose(std::size_t end, const file_layout& layout, const text_fetcher& fetch) {
  std::size_t cut = end;
  for (std::size_t window = 4 << 10; end > 0; window *= 3) {
    const std::size_t begin = end - std::min(end, window);
    const std::string_view text = fetch(begin, end - begin);
    while (end > begin) {
      const std::string_view lines = text.substr(0, end - begin - 1);
      const std::size_t start = after_last(layout.line_end, lines);
      const std::string_view line = lines.substr(start);
      if (is_too_long_for_message(line, layout)) return cut;
      if (start == 0 && begin > 0) break;
      const line_kind kind = kind_of_line(line, layout);
      if (!is_message(kind)) return cut;
      end = begin + start;
      if (kind != line_kind::known_message || is_prompt(line)) cut = end;
    }
  }
  return cut;
}

}  // namespace redoflow
