// A small JSON tree for requests, answers and reports. A number keeps its digits, so 38 of them survive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow::harness {

class json {
 public:
  enum class type : std::uint8_t { null, boolean, number, string, array, object };

  json() = default;
  json(std::string text) : type_(type::string), text_(std::move(text)) {}
  json(std::string_view text) : json(std::string(text)) {}
  json(const char* text) : json(std::string(text)) {}
  json(double number);
  json(std::uint64_t number) : json(type::number, std::to_string(number)) {}
  json(int number) : json(type::number, std::to_string(number)) {}
  // For a number or a boolean, `text` is its JSON spelling.
  explicit json(type kind, std::string text = {}) : type_(kind), text_(std::move(text)) {}

  static json array() { return json(type::array); }
  static json object() { return json(type::object); }
  // Nothing unless `text` is exactly one object or array.
  static std::optional<json> parse(std::string_view text);

  bool is(type kind) const { return type_ == kind; }
  bool is_null() const { return is(type::null); }
  const std::string& text() const { return text_; }  // Empty for null, arrays and objects.
  double number() const;                             // 0 for anything but a finite number.
  std::uint64_t count() const;                       // 0 for anything but a whole number from 0 up.

  // An array's items or an object's members, each of which knows its key.
  const std::vector<json>& items() const { return items_; }
  const std::string& key() const { return key_; }
  const json& operator[](std::string_view key) const;  // Null when there is no such member.

  json& push(json item);
  json& add(std::string_view key, json member);

  std::string line() const;
  std::string indented() const;

 private:
  void write(std::string& out, int depth) const;

  type type_ = type::null;
  std::string key_;
  std::string text_;
  std::vector<json> items_;
};

}  // namespace redoflow::harness
