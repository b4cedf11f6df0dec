// What a user may say about the dumps' form, where their content does not tell it.
#pragma once

#include <cstdint>

namespace redoflow {

enum class input_format : std::uint8_t { csv, jsonl, json, sql, sdc, recognised };

// What CRLF inside a value stands for, in a file whose lines end in CRLF too.
enum class crlf_meaning : std::uint8_t { crlf, lf, unknown };

struct input_syntax {
  input_format format = input_format::recognised;
  char separator = 0;  // Of CSV. 0: recognise it.
  crlf_meaning crlf_in_values = crlf_meaning::unknown;
};

}  // namespace redoflow
