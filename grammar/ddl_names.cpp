#include "grammar/ddl_names.hpp"

#include <algorithm>

#include "grammar/script_text.hpp"

namespace redoflow::grammar::ddl {
namespace {

// Every `stride`-th code point from `first` to `last` is the lower case of the one `distance` below it.
struct lower_case_run {
  int first, last, stride, distance;
};

constexpr lower_case_run lower_case_runs[] = {
    {0x0e0, 0x0f6, 1, 32}, {0x0f8, 0x0fe, 1, 32}, {0x0ff, 0x0ff, 1, -121},  // Latin-1
    {0x101, 0x12f, 2, 1},  {0x133, 0x137, 2, 1},  {0x13a, 0x148, 2, 1},     // Latin Extended
    {0x14b, 0x177, 2, 1},  {0x17a, 0x17e, 2, 1},  {0x219, 0x21b, 2, 1},     //
    {0x3ac, 0x3ac, 1, 38}, {0x3ad, 0x3af, 1, 37}, {0x3b1, 0x3c1, 1, 32},    // Greek
    {0x3c2, 0x3c2, 1, 31}, {0x3c3, 0x3cb, 1, 32}, {0x3cc, 0x3cc, 1, 64},    //
    {0x3cd, 0x3ce, 1, 63},                                                  //
    {0x430, 0x44f, 1, 32}, {0x450, 0x45f, 1, 80}, {0x491, 0x4bf, 2, 1},     // Cyrillic
};

int to_upper_code_point(int code) {
  for (const lower_case_run& run : lower_case_runs) {
    if (code >= run.first && code <= run.last && (code - run.first) % run.stride == 0)
      return code - run.distance;
  }
  return code;
}

}  // namespace

std::string dictionary_spelling(std::string_view text) {
  if (text.starts_with('"')) return std::string(text.substr(1, text.find('"', 1) - 1));
  std::string name(text.begin(), std::find_if_not(text.begin(), text.end(), script::is_name_byte));
  for (std::size_t i = 0; i < name.size(); ++i) {
    name[i] = script::to_upper(name[i]);
    // All of those letters take two bytes in UTF-8, in both cases.
    if ((name[i] & 0xe0) != 0xc0 || (name[i + 1] & 0xc0) != 0x80) continue;
    const int code = to_upper_code_point((name[i] & 0x1f) << 6 | (name[i + 1] & 0x3f));
    name[i] = static_cast<char>(0xc0 | code >> 6);
    name[++i] = static_cast<char>(0x80 | (code & 0x3f));
  }
  return name;
}

}  // namespace redoflow::grammar::ddl
