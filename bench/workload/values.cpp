#include "bench/workload/values.hpp"

#include <chrono>

#include "bench/workload/random.hpp"

namespace redoflow::workload {
namespace {

constexpr std::size_t prose_bytes = 1 << 18;
constexpr std::string_view ascii_words[] = {
    "the",     "and",     "of",       "to",        "for",      "where",    "set",    "values",
    "order",   "parcel",  "customer", "delivered", "returned", "invoice",  "paid",   "late",
    "Harbour", "Road",    "North",    "warehouse", "pallet",   "checked",  "by",     "driver",
    "refund",  "pending", "call",     "before",    "noon",     "fragile",  "(see",   "note)",
    "No.",     "A-17",    "50%",      "x=4",       "approved", "contract", "second", "reminder"};
constexpr std::string_view other_words[] = {"Tromsø", "Müller", "façade", "Łódź",   "señal", "Αθήνα",
                                            "склад",  "заказ",  "配送",   "請求書", "주문",  "شحنة",
                                            "€20",    "📦",      "naïve",  "İzmir"};

std::string make_prose(const spec& workload) {
  random_source random(workload.seed ^ 0x70726f7365);
  std::string prose;
  while (prose.size() < prose_bytes) {
    if (workload.non_ascii && random.one_in(3)) {
      prose += random.pick(other_words);
    } else if (random.one_in(12)) {
      prose += std::to_string(random.below(100000));
    } else if (random.one_in(400)) {
      prose.append("\"").append(random.pick(ascii_words)).append("\"");
    } else {
      prose += random.pick(ascii_words);
    }
    const std::uint32_t gap = random.below(400);
    prose += gap == 0 ? "\n" : gap < 4 ? "; " : gap < 24 ? ". " : gap < 48 ? ", " : " ";
  }
  return prose;
}

char any_digit(random_source& random) { return static_cast<char>('0' + random.below(10)); }
char nonzero_digit(random_source& random) { return static_cast<char>('1' + random.below(9)); }

// Oracle writes no zero before the point and none at the end of the fraction.
void make_number(const column& target, random_source& random, value& out) {
  const int precision = target.precision ? *target.precision : random.one_in(10) ? 38 : 16;
  const int scale = target.scale.value_or(6);
  const std::uint32_t whole_digits = random.between(0, precision - scale);
  const std::uint32_t fraction_digits = random.between(0, scale);
  if (whole_digits + fraction_digits == 0) {
    out.plain = out.typed = "0";
    return;
  }
  if (random.percent(15)) out.plain += '-';
  const std::size_t sign_bytes = out.plain.size();
  for (std::uint32_t i = 0; i < whole_digits; ++i) {
    out.plain += i == 0 ? nonzero_digit(random) : any_digit(random);
  }
  if (fraction_digits > 0) out.plain += '.';
  for (std::uint32_t i = 1; i <= fraction_digits; ++i) {
    out.plain += i == fraction_digits ? nonzero_digit(random) : any_digit(random);
  }
  out.typed = out.plain;
  if (whole_digits == 0) out.typed.insert(sign_bytes, 1, '0');
}

void make_time(const column& target, random_source& random, value& out) {
  const bool is_date = target.kind == value_kind::date;
  append_time(random.below(2'000'000'000), out.typed);
  if (!is_date) {
    out.typed += '.';
    for (int i = 0; i < target.scale.value_or(6); ++i) out.typed += any_digit(random);
  }
  out.plain.append(is_date ? "TO_DATE('" : "TO_TIMESTAMP('").append(out.typed);
  out.plain.append(is_date ? "', 'YYYY-MM-DD HH24:MI:SS')" : "')");
  out.typed[10] = 'T';
  if (!is_date) out.typed.resize(29, '0');
}

void append_two_digits(unsigned number, std::string& out) {
  out += static_cast<char>('0' + number / 10);
  out += static_cast<char>('0' + number % 10);
}

}  // namespace

value_maker::value_maker(const spec& workload)
    : prose_(make_prose(workload)),
      text_bytes_min_(workload.long_text ? 200 : 5),
      text_bytes_max_(workload.long_text ? 2000 : 40) {}

void value_maker::make(const column& target, std::uint64_t code, value& out) const {
  out.kind = code == null_code ? value_kind::null : target.kind;
  out.plain.clear();
  out.typed.clear();
  random_source random(code);
  if (target.is_key) {
    out.plain = out.typed = std::to_string(code);
  } else if (out.kind == value_kind::number) {
    make_number(target, random, out);
  } else if (out.kind == value_kind::text) {
    make_text(code, out);
  } else if (out.kind != value_kind::null) {
    make_time(target, random, out);
  }
}

void value_maker::make_text(std::uint64_t code, value& out) const {
  random_source random(code);
  const bool has_quote = random.one_in(100);
  const std::size_t length = random.between(text_bytes_min_, text_bytes_max_) - (has_quote ? 1 : 0);
  const std::size_t start = character_start(prose_, random.below(prose_bytes - text_bytes_max_));
  out.plain.assign(prose_, start, character_start(prose_, start + length) - start);
  out.plain.resize(length, '.');  // In place of a character that did not fit.
  if (has_quote) out.plain.insert(character_start(out.plain, random.below(length + 1)), 1, '\'');
  out.typed = out.plain;
}

void append_literal(const value& item, std::string& sql) {
  if (item.kind == value_kind::null) {
    sql += "NULL";
  } else if (item.kind == value_kind::date || item.kind == value_kind::timestamp) {
    sql += item.plain;
  } else {
    sql += '\'';
    append_doubling(item.plain, '\'', sql);
    sql += '\'';
  }
}

void append_time(std::uint64_t seconds, std::string& out) {
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(seconds / 86400))};
  const unsigned year = static_cast<int>(day.year());
  const unsigned of_day = seconds % 86400;
  const std::pair<char, unsigned> parts[] = {{'-', static_cast<unsigned>(day.month())},
                                             {'-', static_cast<unsigned>(day.day())},
                                             {' ', of_day / 3600},
                                             {':', of_day / 60 % 60},
                                             {':', of_day % 60}};
  append_two_digits(year / 100, out);
  append_two_digits(year % 100, out);
  for (const auto& [separator, number] : parts) {
    out += separator;
    append_two_digits(number, out);
  }
}

void append_doubling(std::string_view text, char quote, std::string& out) {
  for (std::size_t found = text.find(quote); found != std::string_view::npos; found = text.find(quote)) {
    out.append(text.substr(0, found + 1)) += quote;
    text.remove_prefix(found + 1);
  }
  out += text;
}

}  // namespace redoflow::workload
