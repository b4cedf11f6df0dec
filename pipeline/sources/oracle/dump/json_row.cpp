// One JSON object as a row. simdjson finds and checks the structure; the strings are unescaped by our kernel,
// which is faster where every column name brings two escaped quotes.
#include <fmt/format.h>
#include <simdjson.h>

#include <string>
#include <vector>

#include "grammar/scan/characters.hpp"
#include "pipeline/sources/oracle/dump/cell_reader.hpp"
#include "pipeline/sources/oracle/dump/json_framer.hpp"

namespace redoflow {

static_assert(scan::slack >= simdjson::SIMDJSON_PADDING);

class json_row_reader::implementation {
 public:
  implementation(const vocabulary& columns, const scan::kernel& kernel)
      : columns_(columns), kernel_(kernel) {}

  void read(std::string_view object, bool is_one_line, cells& out, char* long_text, char* scratch) {
    if (is_one_line && read_around_long_text(object, out, long_text, scratch)) return;
    read_object(object, out, long_text, scratch);
    if (out.present != 0) return;
    if (const std::string_view payload = row_in_envelope(object); !payload.empty())
      read_object(payload, out, long_text, scratch);
    if (out.present == 0) {
      throw input_error(fmt::format("the row has no {} or other known column. Cure: {}.",
                                    columns_.names.front(), columns_.cure),
                        out.line);
    }
  }

 private:
  [[gnu::always_inline]] void read_object(std::string_view object, cells& out, char* long_text,
                                          char* scratch) {
    simdjson::error_code error = read_members(object, object.data(), out, long_text, scratch);
    if (error == simdjson::UTF8_ERROR) {
      // A CSF cut may split a character, so UTF-8 is checked after the join. Parse a copy without those
      // bytes.
      copy_.clear();
      copy_.append(object);
      std::replace_if(
          copy_.data(), copy_.data() + copy_.size(), [](char c) { return (c & 0x80) != 0; }, '?');
      error = read_members(copy_.view(), object.data(), out, long_text, scratch);
    }
    if (error != simdjson::SUCCESS) {
      throw input_error(
          fmt::format(
              "the row is not one whole JSON object ({}). Cure: if the file is cut short, copy it again; if "
              "SQL*Plus wrapped the lines, export as `redoflow sql dump` shows.",
              simdjson::error_message(error)),
          out.line);
    }
  }

  // Rows nearly always have the keys of the row before, in the same order.
  struct remembered_key {
    std::string text;  // With its closing quote.
    int column;
  };

  // A long text is nearly all of its row, and unescaping it finds its end. So simdjson need only see the
  // rest, which also proves that the text stood where it seemed to. False when it did not.
  bool read_around_long_text(std::string_view object, cells& out, char* long_text, char* scratch) {
    constexpr std::size_t long_row_min = 1024;
    if (object.size() < long_row_min || long_key_.empty()) return false;
    // The members before it vary a little in length.
    const std::size_t key =
        object.substr(0, long_key_offset_ + 128)
            .find(long_key_, long_key_offset_ - std::min<std::size_t>(long_key_offset_, 64));
    if (key == std::string_view::npos) return false;
    const std::size_t start = key + long_key_.size();
    const scan::unescaped_text text = kernel_.unescape_json(object.data() + start, object.end(), long_text);
    if (text.in_end == nullptr) return false;
    copy_.clear();
    copy_.append(object.substr(0, start));
    copy_.append(object.substr(text.in_end - 1 - object.data()));
    long_text_start_ = 0;
    if (read_members(copy_.view(), copy_.data(), out, nullptr, scratch) != simdjson::SUCCESS ||
        long_text_start_ != start)
      return false;
    out.values[0] = {long_text, static_cast<std::size_t>(text.out_end - long_text)};
    return true;
  }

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

      std::string_view token = scan::trim(member.value().raw_json_token());
      bool is_bytes = false;
      if (token.starts_with('{')) [[unlikely]]
        token = open_avro_union(member.value(), is_bytes);
      std::string_view value(original + (token.data() - object.data()), token.size());
      char* const target = column == 0 && long_text != nullptr ? long_text : scratch;
      if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
        const scan::unescaped_text text = kernel_.unescape_json(value.data() + 1, value.end(), target);
        if (text.in_end != value.end()) return simdjson::STRING_ERROR;
        value = {target, static_cast<std::size_t>(text.out_end - target)};
        if (is_bytes) [[unlikely]]
          value = bytes_as_hex(out, column, value, target);
        if (target == scratch) scratch += value.size();
        if (column == 0) {
          long_key_offset_ = key - object.data();
          long_text_start_ = token.data() + 1 - object.data();
          if (long_text != nullptr) long_key_.assign(key, token.data() + 1);
        }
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

  // Avro's JSON wraps a value that could be null in its type: {"long":7}. Any other object stays a '{'.
  [[gnu::cold]] static std::string_view open_avro_union(simdjson::ondemand::value value, bool& is_bytes) {
    const std::string_view brace = value.raw_json_token().substr(0, 1);
    simdjson::ondemand::object members;
    if (value.get_object().get(members) != simdjson::SUCCESS) return brace;
    std::string_view token = brace;
    std::size_t count = 0;
    for (auto each : members) {
      simdjson::ondemand::field member;
      if (std::move(each).get(member) != simdjson::SUCCESS || ++count > 1) return brace;
      for (const std::string_view type : {"string", "long", "int", "boolean", "double", "bytes"}) {
        if (!member.key().unsafe_is_equal(type)) continue;
        token = scan::trim(member.value().raw_json_token());
        is_bytes = type == "bytes";
      }
    }
    return token;
  }

  // Avro's JSON writes each byte as the character with that number. Only an XID is made of bytes.
  [[gnu::cold]] std::string_view bytes_as_hex(const cells& out, int column, std::string_view text,
                                              char* target) const {
    std::string hex;
    for (std::size_t i = 0; i < text.size(); ++i) {
      auto byte = static_cast<std::uint8_t>(text[i]);
      if ((byte == 0xC2 || byte == 0xC3) && i + 1 < text.size()) byte = byte << 6 | (text[++i] & 0x3F);
      hex += fmt::format("{:02X}", byte);
    }
    if (columns_.names[column] != "XID" || hex.size() != 16) refuse(out, column, "as a string or a number");
    return {target, hex.copy(target, hex.size())};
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
      const scan::unescaped_text text = kernel_.unescape_json(key.data(), key.end() + 1, plain);
      if (text.in_end != nullptr)
        column = columns_.find({plain, static_cast<std::size_t>(text.out_end - plain)});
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
  std::string long_key_;  // From its first letter to its value's opening quote.
  std::size_t long_key_offset_ = 0;
  std::size_t long_text_start_ = 0;
  byte_buffer copy_;
};

json_row_reader::json_row_reader(const vocabulary& columns, const scan::kernel& kernel)
    : implementation_(std::make_unique<implementation>(columns, kernel)) {}

json_row_reader::~json_row_reader() = default;

void json_row_reader::read(std::string_view object, bool is_one_line, cells& out, char* long_text,
                           char* scratch) {
  implementation_->read(object, is_one_line, out, long_text, scratch);
}

}  // namespace redoflow
