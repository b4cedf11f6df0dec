#include <nlohmann/json.hpp>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/dump/tool_lines.hpp"
#include "pipeline/sources/oracle/export/export_rows.hpp"

namespace redoflow::exports {
namespace {

// Takes events and builds no document, so a file may be of any size and numbers keep their digits.
class json_rows final : public nlohmann::json_sax<nlohmann::json> {
 public:
  json_rows(const std::function<std::uint64_t()>& line, const row_taker& take) : line_(line), take_(take) {}

  bool null() override { return add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*rounded*/, const string_t& text) override { return add(text); }
  bool string(string_t& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool key(string_t& name) override {
    key_ = std::move(name);
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (is_in(place::row)) refuse_nested();
    if (is_in(place::headings)) {
      open_.push_back(place::heading);
      return true;
    }
    const bool may_be_row = open_.empty() || is_in(place::rows);
    if (may_be_row) row_ = {.line = line_()};
    open_.push_back(!may_be_row     ? (is_in(place::results) ? place::wrapper : place::other)
                    : open_.empty() ? place::top
                                    : place::row);
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    if (is_in(place::row)) refuse_nested();
    if (is_in(place::top)) {
      if (key_ != "items" && key_ != "results" && key_ != "columns" && key_ != "links") refuse_nested();
      open_.back() = place::wrapper;
    }
    if (is_in(place::wrapper) && key_ == "errors") refuse("the export reports an error");
    const bool is_wrapped = is_in(place::wrapper);
    open_.push_back(open_.empty() || (is_wrapped && key_ == "items") ? place::rows
                    : is_wrapped && key_ == "columns"                ? place::headings
                    : is_wrapped && key_ == "results"                ? place::results
                                                                     : place::other);
    return true;
  }
  bool end_object() override {
    if (is_in(place::top) || is_in(place::row)) take_(row_);
    return end_array();
  }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("the JSON is not valid, or is cut short");
  }

 private:
  enum class place { top, row, rows, wrapper, results, headings, heading, other };

  bool is_in(place which) const { return !open_.empty() && open_.back() == which; }

  bool add(std::string text) {
    if (is_in(place::rows)) refuse("a row is no object");
    if (is_in(place::wrapper) && key_ == "hasMore" && text == "true")
      refuse("the export is only one page of the rows");
    if (is_in(place::heading) && key_ == "name")
      take_({.cells = {{text}}, .line = line_(), .is_heading = true});
    if (is_in(place::top) || is_in(place::row)) row_.cells.push_back({key_, std::move(text)});
    return true;
  }

  [[noreturn]] void refuse_nested() const { refuse("a value is an object or an array"); }
  [[noreturn]] void refuse(const std::string& cause) const {
    throw input_error(cause + ". Cure: export all rows again, each as an object of plain values.", line_());
  }

  const std::function<std::uint64_t()>& line_;
  const row_taker& take_;
  std::vector<place> open_;
  std::string key_;
  export_row row_;
};

}  // namespace

void read_json_export(std::istream& in, const std::function<std::uint64_t()>& line, const row_taker& take) {
  json_rows rows(line, take);
  while ((in >> std::ws).peek() != EOF) {
    if (in.peek() == '{' || in.peek() == '[') {
      nlohmann::json::sax_parse(in, &rows, nlohmann::json::input_format_t::json, false);
      continue;
    }
    const std::uint64_t number = line();
    std::string text;
    std::getline(in, text);
    const line_kind kind = kind_of_line(text, {syntax::json_lines});
    if (kind == line_kind::error) refuse_export_error(text, number);
    if (kind > line_kind::translated_message) refuse_line_between_rows(number);
  }
}

}  // namespace redoflow::exports
