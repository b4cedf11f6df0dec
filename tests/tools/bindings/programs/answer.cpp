// Answers the requests of test_same_values.py through the C++ parser.
#include <cstdio>
#include <iostream>
#include <redoflow/pipeline.hpp>
#include <sstream>

namespace {
using namespace redoflow;

std::string take_hex(std::istream& words) {
  std::string word;
  std::string text;
  std::getline(words, word, ' ');
  for (std::size_t i = 0; i < word.size(); i += 2)
    text += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
  return text;
}

void put_hex(std::string_view text) {
  std::putchar(' ');
  for (const unsigned char each : text) std::printf("%02x", each);
}

void put_parts(const field& value) {
  if (value.kind == value_kind::decimal) {
    const decimal number = value.as_decimal();
    std::printf("%s%sE%d", number.negative ? "-" : "", number.digits.c_str(), -number.scale);
  } else if (value.kind == value_kind::binary_float || value.kind == value_kind::non_finite) {
    std::printf("%.17g", value.as_double());
  } else if (value.kind == value_kind::boolean) {
    std::cout << value.text();
  } else if (value.kind == value_kind::bytes) {
    for (const std::byte each : value.as_bytes()) std::printf("%02x", static_cast<unsigned>(each));
  } else if (value.kind >= value_kind::date && value.kind <= value_kind::zoned_timestamp) {
    const timestamp time = value.as_timestamp();
    std::printf("%d,%d,%d,%d,%d,%d,%d", time.year, time.month, time.day, time.hour, time.minute, time.second,
                time.nanosecond);
    if (time.offset_minutes) std::printf(",%d", *time.offset_minutes);
  } else if (value.kind == value_kind::year_month_interval || value.kind == value_kind::day_second_interval) {
    const interval length = value.as_interval();
    std::cout << length.months << ',' << length.seconds << ',' << length.nanoseconds;
  }
}

void put_image(const char* name, const record& change, std::span<const field> fields) {
  for (const field& value : fields) {
    std::cout << name;
    put_hex(change.column_of(value).name);
    std::printf(" %d", static_cast<int>(value.kind));
    put_hex(value.text());
    std::putchar(' ');
    put_parts(value);
    std::putchar('\n');
  }
}

void answer(parser& reader, const std::string& sql, const std::string& pdb) {
  record change;
  if (const auto failure = reader.parse(sql, change, pdb)) {
    std::cout << "refused";
    put_hex("byte offset " + std::to_string(failure->offset_bytes) + ": expected " + failure->expected +
            ". Cure: " + failure->cure + ".");
    std::putchar('\n');
    return;
  }
  std::printf("change %d", static_cast<int>(change.op));
  put_hex(change.table->name.schema);
  put_hex(change.table->name.name);
  put_hex(change.row_id);
  std::printf(" %d\n", change.repaired ? 1 : 0);
  put_image("before", change, change.before);
  put_image("after", change, change.after);
  for (const std::uint16_t index : change.changed) {
    std::cout << "changed";
    put_hex(change.column_of(change.after[index]).name);
    std::putchar('\n');
  }
}

}  // namespace

int main() {
  parser_options options;
  dictionary tables;
  std::optional<parser> reader;
  for (std::string line, verb; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::getline(words, verb, ' ');
    const std::string first = take_hex(words);
    const std::string second = take_hex(words);
    if (verb == "new") {
      options = {};
      tables = {};
      reader.reset();
      std::puts("new");
    } else if (verb == "option") {
      if (first == "repair-quotes") options.repair_quotes = true;
      if (first == "db-time-zone") options.db_time_zone = second;
      if (first == "db-charset") options.db_charset = second;
      if (first == "year-pivot") options.year_pivot = std::stoi(second);
    } else if (verb == "dictionary") {
      tables = read_dictionary({first});
    } else if (verb == "sql") {
      answer(reader ? *reader : reader.emplace(options, tables), first, second);
    }
  }
}
