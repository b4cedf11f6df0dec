// One JSON object as a row. simdjson finds and checks the structure; the strings are unescaped by our kernel,
// which is faster where every column name brings two escaped quotes.
#include <fmt/format.h>
#include <simdjson.h>

#include <string>
#include <vector>

#include "grammar/scan/characters.hpp"
#include "pipeline/source/cell_reader.hpp"

namespace redoflow {

static_assert(scan::slack >= simdjson::SIMDJSON_PADDING);

class json_row_reader::implementation {
 public:
  implementation(const vocabulary& columns, const scan::kernel& kernel)
      : columns_(columns), kernel_(kernel) {}

  void read(std::string_view object, cells& out, char* long_text, char* scratch) {
    simdjson::error_code error = read_members(object, object.data(), out, long_text, scratch);
    if (error == simdjson::UTF8_ERROR) {
      // A CSF cut may split a character, so UTF-8 is checked after the join. Parse a copy without those
      // bytes.
      ascii_.clear();
      ascii_.append(object);
      std::replace_if(
          ascii_.data(), ascii_.data() + ascii_.size(), [](char c) { return (c & 0x80) != 0; }, '?');
      error = read_members(ascii_.view(), object.data(), out, long_text, scratch);
    }
    if (error != simdjson::SUCCESS) {
      throw input_error(
          fmt::format(
              "the row is not one whole JSON object ({}). Cure: if the file is cut short, copy it again; if "
              "SQL*Plus wrapped the lines, export as `redoflow sql dump` shows.",
              simdjson::error_message(error)),
          out.line);
    }
    if (out.present == 0) {
      throw input_error(fmt::format("the row has no {} or other known column. Cure: {}.",
                                    columns_.names.front(), columns_.cure),
                        out.line);
    }
  }

 private:
  // Rows nearly always have the keys of the row before, in the same order.
  struct remembered_key {
    std::string text;  // With its closing quote.
    int column;
  };

  // The values are taken from `original`, at the offsets that they have in `object`.
  simdjson::error_code read_members(std::string_view object, const char* original, cells& out,
                                    char* long_text, char* scratch) {
    out.present = 0;
    simdjson::ondemand::document document;
    simdjson::ondemand::object members;
    if (object.size() > parser_.capacity()) SIMDJSON_TRY(parser_.allocate(2 * object.size()));
    SIMDJSON_TRY(parser_.iterate(object, object.size() + scan::slack).get(document));
    SIMDJSON_TRY(document.get_object().get(members));
    std::size_t position = 0;
    for (auto each : members) {
      simdjson::ondemand::field member;
      SIMDJSON_TRY(std::move(each).get(member));
      const char* const key = member.key().raw();
      const int column = column_of(position++, {key, static_cast<std::size_t>(object.end() - key)});
      if (column == vocabulary::no_column) continue;
      if ((out.present >> column & 1) != 0) refuse(out, column, "once in the row");

      const std::string_view token = scan::trim(member.value().raw_json_token());
      std::string_view value(original + (token.data() - object.data()), token.size());
      char* const target = column == 0 ? long_text : scratch;
      if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
        char* const end = kernel_.unescape_json(value.substr(1, value.size() - 2), target);
        if (end == nullptr) return simdjson::STRING_ERROR;
        value = {target, static_cast<std::size_t>(end - target)};
        if (column != 0) scratch = end;
      } else if (value == "null") {
        value = {};
      } else if (column == 0 || !is_number_or_truth(value)) {
        refuse(out, column, column == 0 ? "as a string" : "as a string or a number");
      }
      out.values[column] = value;
      out.present |= column_set{1} << column;
    }
    const bool is_whole = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return is_whole ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }

  static bool is_number_or_truth(std::string_view token) {
    return token == "true" || token == "false" ||
           (!token.empty() && (scan::is_digit(token.front()) || token.front() == '-'));
  }

  [[noreturn]] void refuse(const cells& out, int column, std::string_view how) const {
    throw input_error(fmt::format("expected {} {}. Cure: {}.", columns_.names[column], how, columns_.cure),
                      out.line);
  }

  int column_of(std::size_t position, std::string_view from_key) {
    if (position < keys_.size() && from_key.starts_with(keys_[position].text)) return keys_[position].column;
    const std::string_view key = from_key.substr(0, from_key.find('"'));
    int column = columns_.find(key);
    if (key.find('\\') != std::string_view::npos && key.size() < key_bytes_max) {
      char plain[key_bytes_max + scan::slack];
      if (const char* end = kernel_.unescape_json(key, plain))
        column = columns_.find({plain, static_cast<std::size_t>(end - plain)});
    }
    if (position == keys_.size() && position < keys_max) keys_.emplace_back();
    if (position < keys_.size()) {
      keys_[position].text = from_key.substr(0, key.size() + 1);
      keys_[position].column = column;
    }
    return column;
  }

  static constexpr std::size_t key_bytes_max = 256;
  static constexpr std::size_t keys_max = 256;

  const vocabulary& columns_;
  const scan::kernel& kernel_;
  simdjson::ondemand::parser parser_;
  std::vector<remembered_key> keys_;
  byte_buffer ascii_;
};

json_row_reader::json_row_reader(const vocabulary& columns, const scan::kernel& kernel)
    : implementation_(std::make_unique<implementation>(columns, kernel)) {}

json_row_reader::~json_row_reader() = default;

void json_row_reader::read(std::string_view object, cells& out, char* long_text, char* scratch) {
  implementation_->read(object, out, long_text, scratch);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace redoflow
