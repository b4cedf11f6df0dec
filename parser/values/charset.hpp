// Text in other character sets, through iconv.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

#include "parser/values/scratch.hpp"

namespace redoflow {

class utf8_converter {
 public:
  enum class stop { input_used_up, output_full, incomplete_character, invalid_character };

  // Throws std::invalid_argument when iconv does not know the name.
  explicit utf8_converter(const std::string& iconv_name);
  utf8_converter(const utf8_converter&) = delete;
  utf8_converter& operator=(const utf8_converter&) = delete;
  ~utf8_converter();

  // Advances `in` and `out`.
  stop convert(std::string_view& in, char*& out, const char* out_end);
  // Writes a character that was held back for a combining mark, and returns to the initial state.
  void finish(char*& out, const char* out_end);

 private:
  iconv_t state_;
};

// The character set in which a database stores CHAR and VARCHAR2.
class database_charset {
 public:
  // Takes Oracle's name, such as WE8MSWIN1252. Throws std::invalid_argument for one that it does not know.
  explicit database_charset(std::string_view oracle_name);

  // Throws value_error.
  std::string_view to_utf8(std::string_view bytes, scratch& room);

 private:
  bool cesu8_ = false;
  std::optional<utf8_converter> converter_;
};

// The character set in which a database stores NCHAR and NVARCHAR2.
class national_charset {
 public:
  // Takes AL16UTF16, UTF8, or nothing when it is not known. Throws std::invalid_argument for any other name.
  explicit national_charset(std::string_view oracle_name);

  // Throws value_error, also when the set is not known and the bytes may be text in UTF8.
  std::string_view to_utf8(std::string_view bytes, scratch& room) const;

 private:
  bool is_known_;
  bool is_utf8_;
};

}  // namespace redoflow
