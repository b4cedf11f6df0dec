#include "parser/values/moment.hpp"

#include <utility>

#include "parser/values/calendar.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

bool is_word_byte(char c) { return scan::is_letter(c) || (c & 0x80) != 0; }

// Each month's names in English, German, French, Spanish, Italian, Portuguese and Dutch. No word means
// different months in two of them, so the session's language need not be known.
constexpr std::string_view month_names[] = {
    "JAN JANUARY JANUAR JANV JANVIER ENE ENERO GEN GENNAIO JANEIRO JANUARI",
    "FEB FEBRUARY FEBRUAR FÉVR FÉVRIER FEBRERO FEBBRAIO FEV FEVEREIRO FEBRUARI",
    "MAR MARCH MÄR MRZ MÄRZ MARS MARZO MARÇO MRT MAART",
    "APR APRIL AVR AVRIL ABR ABRIL APRILE",
    "MAY MAI MAYO MAG MAGGIO MAIO MEI",
    "JUN JUNE JUNI JUIN JUNIO GIU GIUGNO JUNHO",
    "JUL JULY JULI JUIL JUILLET JULIO LUG LUGLIO JULHO",
    "AUG AUGUST AOÛT AGO AGOSTO AUGUSTUS",
    "SEP SEPTEMBER SEPT SEPTEMBRE SEPTIEMBRE SET SETTEMBRE SETEMBRO",
    "OCT OCTOBER OKT OKTOBER OCTOBRE OCTUBRE OTT OTTOBRE OUT OUTUBRO",
    "NOV NOVEMBER NOVEMBRE NOVIEMBRE NOVEMBRO",
    "DEC DECEMBER DEZ DEZEMBER DÉC DÉCEMBRE DIC DICIEMBRE DICEMBRE DEZEMBRO",
};

// Case is one bit in ASCII and in these accented letters.
bool same_name(std::string_view word, std::string_view name) {
  const auto same = [](char left, char right) { return (left | 0x20) == (right | 0x20); };
  return std::equal(name.begin(), name.end(), word.begin(), word.end(), same);
}

bool is_date_separator(char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; }

// The order of a date's three parts. `ambiguous` when a day and a month could change places.
void sniff_date(moment_builder& out, int year_pivot, bool& ambiguous) {
  cursor& in = out.in;
  timestamp& time = out.found.time;
  const auto separator = [&] {
    const std::string_view taken = in.take_while(is_date_separator);
    in.require(!taken.empty());
    return taken;
  };

  out.before_common_era = in.take_sign();
  const std::size_t digits = in.count(scan::is_digit);
  if (digits == 0) {
    out.month_name();
    in.take_while(is_date_separator);
    time.day = in.number(1, 2);
    separator();
    return out.short_year(year_pivot);
  }
  const int first = in.number(1, 4);
  const bool dotted = separator() == ".";
  const bool named = in.count(scan::is_digit) == 0;
  if (named) {
    out.month_name();
    in.take_while(is_date_separator);
  } else {
    time.month = in.number(1, 2);
    separator();
  }
  if (digits == 4) {
    time.year = first;
    time.day = in.number(1, 2);
    return;
  }
  time.day = first;
  const bool full_year = in.count(scan::is_digit) == 4;
  out.short_year(year_pivot);
  if (named || dotted) return;
  if (time.month > 12) std::swap(time.day, time.month);
  ambiguous = !full_year || (time.day <= 12 && time.day != time.month);
}

void sniff_time_of_day(moment_builder& out) {
  cursor& in = out.in;
  timestamp& time = out.found.time;
  const auto separator = [&] { return in.take(":") || in.take("."); };
  out.found.has_time_of_day = true;
  time.hour = in.number(1, 2);
  in.require(separator());
  time.minute = in.number(2, 2);
  if (!separator()) return;
  time.second = in.number(2, 2);
  if (in.take(".") || in.take(",")) time.nanosecond = in.nanoseconds();
}

}  // namespace

void moment_builder::short_year(int year_pivot, bool may_be_full) {
  if (may_be_full && in.count(scan::is_digit) == 4) {
    found.time.year = in.number(4, 4);
  } else {
    found.time.year = year_pivot + (in.number(2, 2) + 100 - year_pivot % 100) % 100;
  }
}

void moment_builder::month_name() {
  const std::string_view word = in.take_while(is_word_byte);
  for (int month = 0; month < 12; ++month) {
    for (cursor names{month_names[month]}; !names.rest.empty(); names.skip_blanks()) {
      const std::string_view name = names.take_while(is_word_byte);
      if (same_name(word, name)) {
        found.time.month = month + 1;
        return;
      }
    }
  }
  in.require(false);
}

bool moment_builder::meridian() {
  if (in.take("AM") || in.take("A.M.")) afternoon = false;
  if (!afternoon && (in.take("PM") || in.take("P.M."))) afternoon = true;
  return afternoon.has_value();
}

bool moment_builder::era() {
  if (in.take("AD") || in.take("A.D.")) return true;
  if (!in.take("BC") && !in.take("B.C.")) return false;
  before_common_era = true;
  return true;
}

void moment_builder::offset_hours() {
  offset_negative_ = in.take_sign();
  found.time.offset_minutes = (offset_negative_ ? -60 : 60) * in.number(1, 2);
}

void moment_builder::offset_minutes() {
  const int minutes = in.number(2, 2);
  in.require(minutes < 60);
  found.time.offset_minutes = found.time.offset_minutes.value_or(0) + (offset_negative_ ? -minutes : minutes);
}

void moment_builder::zone() {
  if (in.rest.starts_with('+') || in.rest.starts_with('-')) {
    offset_hours();
    if (in.take(":") || in.count(scan::is_digit) > 0) offset_minutes();
    return;
  }
  in.require(in.count(scan::is_letter) > 0);
  found.region = in.take_while([](char c) { return !scan::is_blank(c); });
}

moment moment_builder::finish() {
  timestamp& time = found.time;
  bool valid = !before_common_era || time.year > 0;
  if (before_common_era) time.year = 1 - time.year;
  if (afternoon) {
    valid = valid && time.hour >= 1 && time.hour <= 12;
    time.hour = time.hour % 12 + (*afternoon ? 12 : 0);
  }
  if (!valid || !is_valid(time)) throw value_error{"a date and time that exist"};
  return found;
}

moment sniff_moment(std::string_view text, int year_pivot, std::string_view cure) {
  moment_builder out(scan::trim(text));
  cursor& in = out.in;
  bool ambiguous = false;
  sniff_date(out, year_pivot, ambiguous);
  if (!in.take("T")) in.take(",");
  in.skip_blanks();
  if (in.count(scan::is_digit) > 0) sniff_time_of_day(out);

  // Whole words only, since America/Lima starts like AM.
  const auto word = [&](bool (moment_builder::*read)()) {
    in.skip_blanks();
    moment_builder attempt = out;
    if ((attempt.*read)() && (attempt.in.rest.empty() || scan::is_blank(attempt.in.rest.front())))
      out = attempt;
    in.skip_blanks();
  };
  word(&moment_builder::meridian);
  word(&moment_builder::era);
  if (!in.rest.empty()) out.zone();
  word(&moment_builder::era);
  out.found.abbreviation = in.take_while([](char c) { return !scan::is_blank(c); });
  in.require(out.found.abbreviation.empty() || !out.found.region.empty());
  word(&moment_builder::era);

  if (!in.finished()) throw value_error{"a date and time in a known form", cure};
  if (ambiguous) throw value_error{"a date whose day, month and year can be told apart", cure};
  return out.finish();
}

}  // namespace redoflow
