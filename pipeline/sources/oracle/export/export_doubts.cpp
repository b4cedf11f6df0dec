#include "pipeline/sources/oracle/export/export_doubts.hpp"

#include <re2/re2.h>

#include "grammar/scan/short_text.hpp"
#include "parser/values/value_error.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/model/conversions.hpp"

namespace redoflow::exports {
namespace {

constexpr const char* plain_numbers =
    "export numbers with a decimal point, and with no separator of thousands";

}  // namespace

void export_doubts::check(std::string_view given, const field& value, std::uint64_t line) {
  if (value.kind == value_kind::decimal || value.kind == value_kind::binary_float)
    return check_number(given, value, line);
  const std::string& type = columns_[value.column].type_name;
  if (value.kind != value_kind::text || (type != "CHAR" && type != "NCHAR") || !scan::is_ascii(given)) return;
  std::size_t& width = widths_[value.column];
  if (width != 0 && width != given.size())
    throw value_error{"one length for all values of a CHAR", "export it with its blanks, and in quotes"};
  width = given.size();
}

void export_doubts::check_number(std::string_view given, const field& value, std::uint64_t line) {
  static const RE2 grouped(R"(\s*[-+]?[1-9]\d{0,2},\d{3}\s*)");
  const column& declared = columns_[value.column];
  if (declared.type_name == "NUMBER" && declared.scale.has_value() && value.kind == value_kind::decimal &&
      decimal_view(value.text()).least_scale() > std::max(*declared.scale, 0))
    throw value_error{"no more decimals than its type has", plain_numbers};
  if (given.find(',') == std::string_view::npos) {
    has_decimal_point_ = has_decimal_point_ || given.find('.') != std::string_view::npos;
  } else if (!RE2::FullMatch({given.data(), given.size()}, grouped)) {
    has_decimal_comma_ = true;
  } else if (doubted_line_ == 0) {
    doubted_line_ = line;
  }
  if (has_decimal_point_ && has_decimal_comma_)
    throw value_error{"one decimal sign in the whole file", plain_numbers};
}

void export_doubts::check_end() const {
  if (doubted_line_ != 0 && !has_decimal_comma_)
    throw input_error(
        std::string("a number's comma may mark decimals or thousands. Cure: ") + plain_numbers + ".",
        doubted_line_);
}

}  // namespace redoflow::exports
