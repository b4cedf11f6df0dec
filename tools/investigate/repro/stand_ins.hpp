// Made-up values and names of the same length and shape as the real ones.
//
// A stand-in is drawn at random and not computed from its value, so it cannot be worked back. Equal values
// get equal stand-ins. For a typed value, stand-ins are drawn until the parser judges one as it judges the
// real value: so a date stays a date, and a bad one stays bad in the same way.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "redoflow/parser.hpp"

namespace redoflow::repro {

// These draw random text with the shape and the number of bytes of `real`. Later attempts stray further from
// what is usually valid, so that a bad value finds a stand-in too.
std::string draw_text(std::string_view real, std::minstd_rand& random);
// The exponent stays.
std::string draw_number(std::string_view real, std::minstd_rand& random);
std::string draw_unistr(std::string_view real, std::minstd_rand& random);
std::string draw_hex(std::string_view real, int attempt, std::minstd_rand& random);
// In a time that `is_valid`, a word that is no month is a zone or part of the mask, and stays.
std::string draw_time(std::string_view real, bool is_valid, int attempt, std::minstd_rand& random);

// How a statement spells a value.
struct value_context {
  std::string_view call;    // In upper case: TO_DATE, TIMESTAMP, HEXTORAW. Empty for a plain string.
  std::string_view format;  // A time's second argument.
  column_type type = column_type::unknown;
};

class stand_ins {
 public:
  stand_ins(const parser_options& parsing, bool masks_names);

  // Letters and digits are replaced. Blanks and punctuation stay.
  std::string text(std::string_view real);
  // Takes what stands between the quotes.
  std::string value(std::string_view real, const value_context& context);
  // Only a ROWID that holds a key, as an index-organised table's does, is replaced.
  std::string row_id(std::string_view real);
  // For what is known to be a name. Different names stay different, and each has one stand-in in a case.
  std::string name(std::string_view real);
  // For a word that stands where a name would. It is masked unless name() has had it before.
  std::string possible_name(std::string_view real);

 private:
  std::minstd_rand generator_for(std::string_view real);
  std::string without_needless_words(std::string time, const value_context& context,
                                     std::minstd_rand& random);
  std::string verdict_on(std::string_view payload, const value_context& context);

  bool masks_names_;
  parser judge_;
  record judged_;
  std::mt19937 seeder_{std::random_device{}()};
  std::unordered_map<std::uint64_t, std::uint32_t> seeds_;  // By the real value's checksum.
  std::map<std::string, std::string, std::less<>> names_;
  std::set<std::string> taken_names_;
};

}  // namespace redoflow::repro
