// Random text in the shape of a given one, with the same number of bytes. Later attempts stray further from
// what is usually valid, so that bad values find their like too.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace redoflow::repro {

std::string draw_text(std::string_view real, std::minstd_rand& dice);
// The exponent stays.
std::string draw_number(std::string_view real, std::minstd_rand& dice);
std::string draw_unistr(std::string_view real, std::minstd_rand& dice);
std::string draw_hex(std::string_view real, int attempt, std::minstd_rand& dice);
// In a time that `is_valid`, a word that is no month is a zone or part of the mask, and stays.
std::string draw_time(std::string_view real, bool is_valid, int attempt, std::minstd_rand& dice);

}  // namespace redoflow::repro
