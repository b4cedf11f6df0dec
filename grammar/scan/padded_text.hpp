// Lets vector code read ahead of any position in a text without leaving it.
//
// The text's last bytes are copied in front of a run of zeros, and positions near the end are served from
// that copy. So callers need not pad their buffers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace redoflow::scan {

class padded_text {
 public:
  static constexpr std::size_t window = 192;

  // Holds the copy. Must outlive the text and serves one text at a time.
  struct tail_storage {
    char bytes[2 * window] = {};
  };

  padded_text() = default;
  padded_text(std::string_view text, tail_storage& storage) : text_(text) {
    if (text.size() >= window) {
      tail_start_ = text.size() - window;
      tail_ = storage.bytes;
      std::memcpy(storage.bytes, text.data() + tail_start_, window);
    } else {
      tail_ = storage.bytes + window - text.size();
      std::copy(text.begin(), text.end(), storage.bytes + window - text.size());
    }
  }

  // The text from `offset` (at most size()) to its end. At least `window` bytes can be read there.
  const char* at(std::size_t offset) const {
    return offset < tail_start_ ? text_.data() + offset : tail_ + (offset - tail_start_);
  }
  // For an address in the copy, the same place in the text. Any other stays as it is.
  const char* original(const char* address) const {
    const std::size_t into_copy =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(tail_);
    return into_copy < size() - tail_start_ ? text_.data() + tail_start_ + into_copy : address;
  }
  // at() gives consecutive addresses from `offset` up to this.
  std::size_t stretch_end(std::size_t offset) const { return offset < tail_start_ ? tail_start_ : size(); }
  std::size_t size() const { return text_.size(); }
  std::string_view whole() const { return text_; }

 private:
  std::string_view text_;
  const char* tail_ = nullptr;
  std::size_t tail_start_ = 0;
};

}  // namespace redoflow::scan
