#include "bench/harness/json.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "bench/workload/json_text.hpp"

namespace redoflow::harness {
namespace {

constexpr int depth_max = 32;
constexpr int on_one_line = -1;

json read_number(std::string_view token) {
  token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
  double ignored = 0;
  const char* end = token.data() + token.size();
  if (std::from_chars(token.data(), end, ignored).ptr != end) {
    throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  }
  return json(json::type::number, std::string(token));
}

json read(simdjson::ondemand::value source, int depth) {
  using simdjson::ondemand::json_type;
  if (depth > depth_max) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  switch (source.type().value()) {
    case json_type::object: {
      json members = json::object();
      for (auto member : source.get_object()) {
        const std::string_view key = member.unescaped_key();
        members.add(key, read(member.value(), depth + 1));
      }
      return members;
    }
    case json_type::array: {
      json items = json::array();
      for (auto item : source.get_array()) items.push(read(item.value(), depth + 1));
      return items;
    }
    case json_type::string: return {source.get_string().value()};
    case json_type::number: return read_number(source.raw_json_token());
    case json_type::boolean: return json(json::type::boolean, source.get_bool().value() ? "true" : "false");
    case json_type::null: break;
  }
  if (!source.is_null()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
  return {};
}

template <typename Number>
Number whole_text_as(const std::string& text) {
  Number result = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, result).ptr == end ? result : 0;
}

}  // namespace

json::json(double number) {
  if (std::isfinite(number)) *this = json(type::number, fmt::format("{:.9g}", number));
}

std::optional<json> json::parse(std::string_view text) {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(text);
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    json result = read(document.get_value(), 0);
    if (document.current_location().error() == simdjson::SUCCESS) return std::nullopt;  // More text follows.
    return result;
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
}

double json::number() const { return is(type::number) ? whole_text_as<double>(text_) : 0; }
std::uint64_t json::count() const { return is(type::number) ? whole_text_as<std::uint64_t>(text_) : 0; }

const json& json::operator[](std::string_view key) const {
  static const json missing;
  for (const json& member : items_) {
    if (member.key_ == key) return member;
  }
  return missing;
}

json& json::push(json item) {
  items_.push_back(std::move(item));
  return *this;
}

json& json::add(std::string_view key, json member) {
  member.key_ = key;
  return push(std::move(member));
}

std::string json::line() const {
  std::string out;
  write(out, on_one_line);
  return out += '\n';
}

std::string json::indented() const {
  std::string out;
  write(out, 0);
  return out += '\n';
}

void json::write(std::string& out, int depth) const {
  if (is(type::string)) return workload::append_json_string(text_, out);
  if (!is(type::array) && !is(type::object)) {
    out += is_null() ? "null" : text_;
    return;
  }
  const auto is_number = [](const json& item) { return item.is(type::number); };
  const bool flat = depth == on_one_line || std::all_of(items_.begin(), items_.end(), is_number);
  out += is(type::array) ? '[' : '{';
  for (const json& item : items_) {
    if (&item != items_.data()) out += ',';
    if (!flat) out.append("\n").append(depth + 1, ' ');
    if (is(type::object)) {
      workload::append_json_string(item.key_, out);
      out += ':';
    }
    item.write(out, flat ? on_one_line : depth + 1);
  }
  if (!flat) out.append("\n").append(depth, ' ');
  out += is(type::array) ? ']' : '}';
}

}  // namespace redoflow::harness
