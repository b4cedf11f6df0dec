#include "bench/workload/spec.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <stdexcept>

namespace redoflow::workload {
namespace {

template <typename Number>
bool take_number(std::string_view& text, Number& out) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), out);
  text.remove_prefix(result.ptr - text.data());
  return result.ec == std::errc();
}

bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool is_usable(const operation_mix& mix) {
  for (const int weight : {mix.inserts, mix.updates, mix.deletes}) {
    if (weight < 0 || weight > 1'000'000) return false;
  }
  return mix.inserts + mix.updates + mix.deletes > 0;
}

constexpr const char* mix_rule =
    "a mix is the weights of inserts, updates and deletes, such as 50,35,15: up to 1000000 each, not all 0";

}  // namespace

const std::vector<std::string>& spec_names() {
  static const std::vector<std::string> names = {"narrow", "wide", "text", "mixed"};
  return names;
}

spec named_spec(std::string_view name) {
  if (name == "narrow") return {.name = "narrow", .columns = 10};
  if (name == "wide") return {.name = "wide", .columns = 500};
  if (name == "text") return {.name = "text", .columns = 20, .long_text = true};
  if (name == "mixed") {
    return {.name = "mixed",
            .tables = 200,
            .columns = 500,
            .varying_widths = true,
            .varying_subsets = true,
            .non_ascii = true};
  }
  throw std::invalid_argument(
      fmt::format("no workload is called '{}'; there are {}", name, fmt::join(spec_names(), ", ")));
}

void validate(const spec& workload) {
  if (workload.columns < 1 || workload.columns > columns_max) {
    throw std::invalid_argument(fmt::format("a table has from 1 to {} columns", columns_max));
  }
  if (workload.tables < 1 || workload.tables > tables_max) {
    throw std::invalid_argument(fmt::format("a workload has from 1 to {} tables", tables_max));
  }
  if (!is_usable(workload.mix)) throw std::invalid_argument(mix_rule);
}

operation_mix parse_mix(std::string_view text) {
  operation_mix mix;
  const bool read = take_number(text, mix.inserts) && take_one_of(text, ",:/") &&
                    take_number(text, mix.updates) && take_one_of(text, ",:/") &&
                    take_number(text, mix.deletes) && text.empty();
  if (!read || !is_usable(mix)) throw std::invalid_argument(mix_rule);
  return mix;
}

std::uint64_t parse_size(std::string_view text) {
  std::uint64_t count = 0;
  const bool read = take_number(text, count);
  const int shift = take_one_of(text, "kK")   ? 10
                    : take_one_of(text, "mM") ? 20
                    : take_one_of(text, "gG") ? 30
                    : take_one_of(text, "tT") ? 40
                                              : 0;
  take_one_of(text, "bB");
  if (!read || !text.empty() || count == 0 || count > std::numeric_limits<std::uint64_t>::max() >> shift) {
    throw std::invalid_argument("a size is a whole number above 0, with K, M, G or T if needed, such as 2G");
  }
  return count << shift;
}

}  // namespace redoflow::workload
