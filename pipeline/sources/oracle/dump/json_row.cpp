// One JSON object as a row. A flat one, as exports write them, is read in one pass. simdjson checks any
// other.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <string>
#include <vector>

#include "grammar/scan/characters.hpp"
#include "grammar/scan/short_text.hpp"
#include "pipeline/sources/oracle/dump/cell_reader.hpp"
#include "pipeline/sources/oracle/dump/json_framer.hpp"

namespace redoflow {

static_assert(scan::slack >= simdjson::SIMDJSON_PADDING);

class json_row_reader::implementation {
 public:
  implementation(const vocabulary& columns, const scan::kernel& kernel)
      : columns_(columns), kernel_(kernel) {}

  void read(std::string_view object, cells& out, char* long_text, char* scratch) {
    if (read_flat(object, out, long_text, scratch)) return;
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
    bool is_plain;  // Whole, and without an escape.
  };

  // Takes strings, nulls and whole numbers, with at most one blank after a colon or a comma. False for all
  // else, right or wrong.
  bool read_flat(std::string_view object, cells& out, char* long_text, char* scratch) {
    const char* in = object.data();
    const char* const in_end = object.end();
    const auto take = [&](char mark) {
      if (in >= in_end || *in != mark) return false;
      in += in[1] == ' ' ? 2 : 1;
      return in < in_end;
    };
    out.present = 0;
    for (std::size_t position = 0; take(position == 0 ? '{' : ','); ++position) {
      if (*in++ != '"' || position >= keys_max) return false;
      const int column = column_of(position, {in, in_end});
      if (!keys_[position].is_plain) return false;
      in += keys_[position].text.size();
      if (!take(':')) return false;
      std::string_view value;
      if (*in == '"') {
        char* const target = column == 0 ? long_text : scratch;
        const scan::unescaped_text text = kernel_.unescape_json(in + 1, in_end, target);
        if (text.in_end == nullptr) return false;
        value = {target, text.out_end};
        if (column > 0) scratch = text.out_end;
        in = text.in_end;
      } else if (scan::has_prefix({in, in_end}, "null")) {
        in += 4;
      } else {
        value = {in, std::find_if_not(in, in_end, [](char c) { return scan::is_digit(c); })};
        if (value.empty() || column == 0) return false;
        in = value.end();
      }
      if (column == vocabulary::no_column) continue;
      if ((out.present >> column & 1) != 0) return false;
      out.values[column] = value;
      out.present |= column_set{1} << column;
    }
    return out.present != 0 && in + 1 == in_end && *in == '}';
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
      char* const target = column == 0 ? long_text : scratch;
      if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
        const scan::unescaped_text text = kernel_.unescape_json(value.data() + 1, value.end(), target);
        if (text.in_end != value.end()) return simdjson::STRING_ERROR;
        value = {target, static_cast<std::size_t>(text.out_end - target)};
        if (is_bytes) [[unlikely]]
          value = bytes_as_hex(out, column, value, target);
        if (target == scratch) scratch += value.size();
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

  [[gnu::always_inline]] int column_of(std::size_t position, std::string_view from_key) {
    const bool is_known =
        position < keys_.size() && keys_[position].is_plain &&
        scan::same_text(from_key.substr(0, keys_[position].text.size()), keys_[position].text);
    return is_known ? keys_[position].column : learn_key(position, from_key);
  }

  [[gnu::noinline]] int learn_key(std::size_t position, std::string_view from_key) {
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
      keys_[position].is_plain =
          key.size() < from_key.size() &&
          std::ranges::none_of(key, [](unsigned char c) { return c == '\\' || c < ' '; });
    }
    return column;
  }

  static constexpr std::size_t key_bytes_max = 256;
  static constexpr std::size_t keys_max = 256;

  const vocabulary& columns_;
  const scan::kernel& kernel_;
  simdjson::ondemand::parser parser_;
  std::vector<remembered_key> keys_;
  byte_buffer copy_;
};

json_row_reader::json_row_reader(const vocabulary& columns, const scan::kernel& kernel)
    : implementation_(std::make_unique<implementation>(columns, kernel)) {}

json_row_reader::~json_row_reader() = default;

void json_row_reader::read(std::string_view object, cells& out, char* long_text, char* scratch) {
  implementation_->read(object, out, long_text, scratch);
}

}  // namespace redoflow
