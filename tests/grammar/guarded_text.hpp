// A copy of a text that touches an unreadable page, so that one byte read outside it ends the test.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace redoflow::testing {

class guarded_text {
 public:
  static constexpr std::size_t capacity = 1 << 20;

  guarded_text() { mprotect(pages_ + page_, capacity, PROT_READ | PROT_WRITE); }
  guarded_text(const guarded_text&) = delete;
  guarded_text& operator=(const guarded_text&) = delete;
  ~guarded_text() { munmap(pages_, capacity + 2 * page_); }

  std::string_view at_end(std::string_view text) { return place(text, capacity - text.size()); }
  std::string_view at_start(std::string_view text) { return place(text, 0); }

 private:
  std::string_view place(std::string_view text, std::size_t offset) {
    std::copy(text.begin(), text.end(), pages_ + page_ + offset);
    return {pages_ + page_ + offset, text.size()};
  }

  std::size_t page_ = sysconf(_SC_PAGESIZE);
  char* pages_ =
      static_cast<char*>(mmap(nullptr, capacity + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

}  // namespace redoflow::testing
