#include "pipeline/base/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow {
namespace {

struct unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::uint64_t kib = 1 << 10;
constexpr std::uint64_t mib = kib << 10;
constexpr std::uint64_t gib = mib << 10;
constexpr unit size_units[] = {{"", 1},      {"B", 1},    {"K", kib},   {"KB", kib},
                               {"KIB", kib}, {"M", mib},  {"MB", mib},  {"MIB", mib},
                               {"G", gib},   {"GB", gib}, {"GIB", gib}, {"T", gib << 10}};
constexpr unit time_units[] = {{"MS", 1},     {"", 1000},       {"S", 1000},
                               {"M", 60'000}, {"H", 3'600'000}, {"D", 86'400'000}};

// Takes a number and its unit off the front.
std::optional<std::uint64_t> take_quantity(std::string_view& text, std::span<const unit> units) {
  std::uint64_t count = 0;
  const auto [digits_end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc()) return std::nullopt;
  const char* unit_end = std::find_if(digits_end, text.end(), scan::is_digit);
  std::string name = scan::upper_case(scan::trim({digits_end, unit_end}));
  text = {unit_end, text.end()};
  for (const unit& each : units) {
    if (each.name == name && count <= (std::uint64_t{1} << 50) / each.factor) return count * each.factor;
  }
  return std::nullopt;
}

}  // namespace

std::uint64_t read_number(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && value >= least && value <= most) return value;
  throw usage_error(
      fmt::format("{}: expected a whole number from {} to {}, not '{}'", option, least, most, text));
}

std::uint64_t read_size(std::string_view option, std::string_view text, std::uint64_t least,
                        std::uint64_t most) {
  std::string_view rest = text;
  const std::optional<std::uint64_t> bytes = take_quantity(rest, size_units);
  if (bytes && rest.empty() && *bytes >= least && *bytes <= most) return *bytes;
  throw usage_error(fmt::format("{}: expected a size from {} to {}, such as 64M, not '{}'", option,
                                size_text(least), size_text(most), text));
}

std::chrono::milliseconds read_duration(std::string_view option, std::string_view text) {
  std::chrono::milliseconds total{0};
  std::string_view rest = text;
  while (const std::optional<std::uint64_t> part = take_quantity(rest, time_units)) {
    total += std::chrono::milliseconds(*part);
    if (rest.empty()) return total;
  }
  throw usage_error(
      fmt::format("{}: expected a duration such as 90s, 15m, 1h30m or 2d, not '{}'", option, text));
}

}  // namespace redoflow
