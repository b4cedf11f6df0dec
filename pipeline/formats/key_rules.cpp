#include "pipeline/formats/key_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "pipeline/formats/record_format.hpp"

namespace redoflow {
namespace {

bool is_plainest(std::string_view number) {
  const auto is_exponent = [](char c) { return c > '9'; };
  const bool has_idle_zero = number.ends_with('0') && (number == "-0" || number.find('.') != number.npos);
  return !has_idle_zero && std::none_of(number.begin(), number.end(), is_exponent);
}

std::string plainest(decimal number) {
  std::string& text = number.digits;
  if (text == "0") return text;
  for (; number.scale > 0 && text.ends_with('0'); --number.scale) text.pop_back();
  if (number.scale <= 0) {
    text.append(-number.scale, '0');
  } else {
    text.insert(0, std::max(0, number.scale + 1 - static_cast<int>(text.size())), '0');
    text.insert(text.size() - number.scale, 1, '.');
  }
  return number.negative ? "-" + text : text;
}

template <typename Real>
std::string shortest(std::string_view text) {
  Real number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number == 0 ? "0" : fmt::to_string(number);
}

}  // namespace

void require_selected_key(const record& change, const selection& wanted) {
  if (!wanted.projects() || !change.table->definition) return;
  const std::span<const field> image = change.after.empty() ? change.before : change.after;
  for (const std::string& name : change.table->definition->key) {
    const auto is_it = [&](const field& each) { return change.column_of(each).name == name; };
    // Looking at the change first saves matching patterns.
    if (std::any_of(image.begin(), image.end(), is_it) || wanted.has_column(change.table->name, name))
      continue;
    refuse_value({.name = name}, "the output needs the table's key, but this part of it is left out",
                 "keep the column in --columns, and out of --exclude-columns");
  }
}

field as_key_part(const field& value, const column& described, std::string& room) {
  if (value.kind == value_kind::binary_float) {
    room = described.type == column_type::binary_float ? shortest<float>(value.text())
                                                       : shortest<double>(value.text());
  } else if (value.kind == value_kind::decimal && !is_plainest(value.text())) {
    room = plainest(value.as_decimal());
  } else {
    return value;
  }
  return {room.data(), static_cast<std::uint32_t>(room.size()), value.column, value.kind};
}

}  // namespace redoflow
