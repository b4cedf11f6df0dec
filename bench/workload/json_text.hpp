// Writes JSON strings. The generator has its own, so that its dumps do not depend on the code that they test.
#pragma once

#include <string>
#include <string_view>

namespace redoflow::workload {

// Appends `text`, which must be UTF-8, in quotes.
inline void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    out.append(text.substr(copied, i - copied)) += '\\';
    copied = i + 1;
    if (byte >= ' ') {
      out += text[i];
    } else if (byte == '\n') {
      out += 'n';
    } else {
      out.append(byte < 16 ? "u000" : "u001") += "0123456789abcdef"[byte & 15];
    }
  }
  out.append(text.substr(copied)) += '"';
}

}  // namespace redoflow::workload
