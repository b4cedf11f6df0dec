#include "tools/cli/investigate/report_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/text_table.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow::cli {

std::string grouped_digits(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted_noun(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped_digits(number), noun, number == 1 ? "" : "s");
}

std::string span_words(std::uint64_t seconds) {
  constexpr std::pair<std::uint64_t, char> units[] = {{86'400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
  for (std::size_t i = 0; i + 1 < std::size(units); ++i) {
    if (seconds < units[i].first) continue;
    const std::uint64_t lesser = seconds % units[i].first / units[i + 1].first;
    return fmt::format("{}{}", seconds / units[i].first, units[i].second) +
           (lesser == 0 ? "" : fmt::format(" {}{}", lesser, units[i + 1].second));
  }
  return fmt::format("{}s", seconds);
}

std::string clock_words(std::int64_t seconds) {
  std::string text = wall_time_text(seconds);
  std::replace(text.begin(), text.end(), 'T', ' ');
  return text;
}

std::string xid_digits(xid id) { return fmt::format("{:016X}", id); }

std::string entry_words(counter entry) {
  std::string name(ledger_names[static_cast<std::size_t>(entry)]);
  std::replace(name.begin(), name.end(), '_', ' ');
  return name;
}

std::string ledger_words(const counts& ledger) {
  std::string text;
  for (std::size_t i = 1; i < std::size(ledger_names); ++i) {
    const auto entry = static_cast<counter>(i);
    if (ledger[entry] > 0)
      text +=
          fmt::format("{}{} {}", text.empty() ? "" : ", ", grouped_digits(ledger[entry]), entry_words(entry));
  }
  return text;
}

std::string place_words(const file_names& files, input_place place) {
  return files.size() == 1 ? fmt::format("line {}", place.line)
                           : printable(place_in_file(files[place.file], place.line));
}

std::string paragraph(std::string_view lead, std::string_view text) {
  constexpr std::size_t width = 110;
  const std::string shown = printable(text);
  std::string lines(lead);
  std::size_t used = lead.size();
  for (std::size_t begin = 0, end = 0; begin < shown.size(); begin = end + 1) {
    end = std::min(shown.find(' ', begin), shown.size());
    const std::string_view word = std::string_view(shown).substr(begin, end - begin);
    const std::size_t size = harness::character_count(word);
    if (begin > 0 && used + 1 + size > width) {
      lines.append("\n").append(used = lead.size(), ' ');
    } else if (begin > 0) {
      lines += ' ';
      ++used;
    }
    lines += word;
    used += size;
  }
  return lines + '\n';
}

json place_as_json(const file_names& files, input_place place) {
  return {{"file", printable(files[place.file])}, {"line", place.line}};
}

json point_as_json(const file_names& files, const redo_point& point) {
  json members = place_as_json(files, point.place);
  if (point.scn) members["scn"] = *point.scn;
  if (point.time) members["time"] = wall_time_text(*point.time);
  return members;
}

json transactions_as_json(const file_names& files, const std::vector<transaction_facts>& transactions) {
  constexpr const char* endings[] = {"committed", "rolled_back", "open", "repeated"};
  auto items = json::array();
  for (const transaction_facts& each : transactions) {
    auto members = json::object();
    if (each.id) members["xid"] = xid_digits(*each.id);
    if (!each.user.empty()) members["user"] = each.user;
    members["outcome"] = endings[static_cast<std::size_t>(each.how)];
    members["rows"] = each.rows;
    members["sql_bytes"] = each.sql_bytes;
    if (const auto seconds = each.seconds()) members["seconds"] = static_cast<std::uint64_t>(*seconds);
    if (!each.table.empty()) members["first_table"] = dotted_name(each.schema, each.table);
    members["first"] = point_as_json(files, each.first);
    members["last"] = point_as_json(files, each.last);
    items.push_back(std::move(members));
  }
  return items;
}

}  // namespace redoflow::cli
