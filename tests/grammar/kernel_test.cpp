// Each kernel against the obvious loop, on random texts of the bytes that matter.
#include "grammar/scan/kernel.hpp"

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "tests/grammar/guarded_text.hpp"

namespace redoflow::scan {
namespace {
using namespace std::string_view_literals;

class Kernel : public ::testing::TestWithParam<const kernel*> {
 protected:
  // From none to many of the `special` bytes.
  std::string random_text(std::string_view special, std::size_t size_max = 300) {
    std::string text(random_() % size_max, 'x');
    const unsigned rarity = 1 + random_() % 80;
    for (char& c : text) {
      if (random_() % rarity == 0) c = special[random_() % special.size()];
    }
    return text;
  }

  static constexpr int rounds = 5000;
  std::mt19937 random_{1};
  testing::guarded_text guard_;
  std::string out_ = std::string(4096, '\0');
};

TEST_P(Kernel, FindsTheFirstQuote) {
  padded_text::tail_storage tail;
  for (int round = 0; round < rounds; ++round) {
    const std::string_view text = guard_.at_end(random_text("'\"\xa7", 600));
    const std::size_t from = random_() % (text.size() + 1);
    ASSERT_EQ(GetParam()->find_quote(padded_text(text, tail), from),
              std::min(text.find('\'', from), text.size()));
  }
}

std::optional<std::string_view> plain_csv_value(std::string_view field) {
  if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"')) {
    field = field.substr(1, field.size() - 2);
    return field.find_first_of("\"\n") == field.npos ? std::optional(field) : std::nullopt;
  }
  const bool may_be_null = !field.empty() && field.size() <= 6 && field[0] != '7';
  return may_be_null || field.find_first_of("\"\n\r ") != field.npos ? std::nullopt : std::optional(field);
}

TEST_P(Kernel, TakesOnlyThePlainFieldsOfCsv) {
  std::size_t taken = 0;
  for (int round = 0; round < 4 * rounds; ++round) {
    std::string text;
    while (text.size() < 200) {
      const char* const quote = random_() % 2 == 0 ? "\"" : "";
      text += quote + std::string(random_() % 2, '7') +
              random_text("\";\n\r \xc3", round % 2 == 0 ? 10 : 70) + quote + ";";
    }
    const std::string_view row = std::string_view(text.append(slack, ';')).substr(0, random_() % 200);
    std::vector<int> columns = {3, -1, 30, 1, 2, 4, 5, 6, 7, 8, 9, 10};
    if (round % 3 == 0) columns[random_() % columns.size()] = 0;
    std::string_view values[32];
    csv_walk walk = {row.data(), row.data() + row.size(), columns.data(), &columns.back(), values, 0, 0, ';'};
    GetParam()->take_csv_fields(walk);

    csv_walk want = {row.data(), row.data() + row.size(), columns.data()};
    for (; want.column != &columns.back() && *want.column != 0; ++want.column, ++taken) {
      const std::string_view rest(want.in, want.in_end);
      const std::size_t size = rest.find(';');
      const auto value = size < 64 ? plain_csv_value(rest.substr(0, size)) : std::nullopt;
      if (!value) break;
      ASSERT_EQ(values[*want.column & 31], *value) << row;
      want.present |= 1U << (*want.column & 31);
      want.filled += value->empty() ? 0 : 1;
      want.in += size + 1;
    }
    ASSERT_EQ(std::tie(walk.in, walk.column, walk.present, walk.filled),
              std::tie(want.in, want.column, want.present, want.filled))
        << row;
  }
  EXPECT_GT(taken, rounds);
}

TEST_P(Kernel, WritesMembersUpToOneThatIsNotShort) {
  const std::string text(128, 'v');
  const member_key keys[] = {{R"("A":)", 4}, {R"("A_NAME_THAT_JUST_FITS_IN_IT":)", 30}, {}};
  const member_wrapping wrappings[] = {{{'"'}, {'"', ','}, 1, 2}, {{'n', 'u', 'l', 'l'}, {','}, 4, 1}};
  for (const member_value last : {member_value{text.data(), 1, 2, 0, true}, {text.data(), 1, 0, 0, false}}) {
    const member_value values[] = {{text.data(), 64, 1, 0, true}, {text.data(), 0, 0, 1, true}, last};
    std::size_t starts[3] = {};
    member_walk walk = {values, 3, keys, wrappings, starts, out_.data(), out_.data() + 1};
    ASSERT_EQ(GetParam()->write_members(walk), 2);
    EXPECT_EQ(std::string(out_.data() + 1, walk.out),
              R"("A_NAME_THAT_JUST_FITS_IN_IT":")" + text.substr(64) + R"(","A":null,)");
    EXPECT_EQ(std::vector(starts, starts + 3), (std::vector<std::size_t>{1, 98, 107}));
  }
}

TEST_P(Kernel, UnescapesCsv) {
  for (int round = 0; round < rounds; ++round) {
    const std::string want = random_text("\"\"\n,");
    std::string field;
    for (const char c : want) field.append(c == '"' ? 2 : 1, c);
    const std::string input = field + (round % 2 == 0 ? "\",\"\n" : "\"\"") + std::string(slack, '"');
    const unescaped_text got = GetParam()->unescape_csv(
        input.data(), input.data() + field.size() + (round % 2 == 0 ? 4 : 1), out_.data());
    ASSERT_EQ(got.in_end, input.data() + field.size() + 1) << field;
    ASSERT_EQ(std::string(out_.data(), got.out_end), want);
    ASSERT_EQ(got.line_feeds, std::count(want.begin(), want.end(), '\n'));
    ASSERT_EQ(GetParam()->unescape_csv(input.data(), input.data() + field.size(), out_.data()).in_end,
              nullptr);
  }
}

TEST_P(Kernel, EscapesJsonAndReadsItBack) {
  for (int round = 0; round < rounds; ++round) {
    const std::string text = random_text("\"\"\"\\\n\0\x1f !#/\x7f\xc3"sv);
    std::string want;
    for (const char c : text) {
      want += c == '"'    ? "\\\""
              : c == '\\' ? "\\\\"
              : c == '\n' ? "\\n"
              : c == 0    ? "\\u0000"
              : c == 0x1f ? "\\u001f"
                          : std::string(1, c);
    }
    ASSERT_EQ(std::string(out_.data(), GetParam()->escape_json(guard_.at_end(text), out_.data())), want);
    const std::string input = want + '"' + std::string(slack + 80, round % 2 == 0 ? '"' : '\\');
    const char* const closing = input.data() + want.size();
    const unescaped_text got =
        GetParam()->unescape_json(input.data(), closing + 1 + random_() % 80, out_.data());
    ASSERT_EQ(got.in_end, closing + 1) << want;
    ASSERT_EQ(std::string(out_.data(), got.out_end), text);
    ASSERT_EQ(GetParam()->unescape_json(input.data(), closing, out_.data()).in_end, nullptr);
  }
}

TEST_P(Kernel, ReadsOrRefusesEachJsonEscape) {
  const auto unescape = [&](const std::string& text) -> std::string {
    const std::string input = text + '"' + std::string(slack, '0');
    const unescaped_text got =
        GetParam()->unescape_json(input.data(), input.data() + text.size() + 1, out_.data());
    return got.in_end == nullptr ? "refused" : std::string(out_.data(), got.out_end);
  };
  EXPECT_EQ(unescape(R"(\/\b\f\r\t\u00e4\u6885\ud83C\udf50)"), "/\b\f\r\tä梅🍐");
  for (const char* bad : {R"(\x)", R"(a\)", R"(\u12)", R"(\u12g4)"})
    EXPECT_EQ(unescape(bad), "refused") << bad;
  for (std::size_t place = 0; place < 140; ++place)
    EXPECT_EQ(unescape(std::string(place, 'x').append("\t").append(place % 70, 'x')), "refused") << place;
}

bool is_json_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto is_digits = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789") == part.npos;
  };
  const std::string_view whole = text.substr(0, text.find('.'));
  return is_digits(whole) && (whole == "0" || whole[0] != '0') &&
         (whole == text || is_digits(text.substr(whole.size() + 1)));
}

TEST_P(Kernel, ChecksValues) {
  padded_text::tail_storage tail;
  int numbers = 0;
  for (int round = 0; round < 10 * rounds; ++round) {
    std::string value = random_text(round % 2 == 0 ? "-.0.0/:" : "\"\\\n\xc3 ", round % 4 == 0 ? 5 : 80);
    std::replace(value.begin(), value.end(), 'x', '7');
    const std::string text = value + random_text("0.\"");
    const std::vector<grammar::item> items(4, {.size = static_cast<std::uint32_t>(value.size())});
    const check checks[64] = {check::json_number, check::short_and_plain, check::passes, check::fails,
                              check::fails};
    const std::uint64_t failed =
        GetParam()->check_values(padded_text(guard_.at_end(text), tail), items, checks);
    const bool is_number = is_json_number(value) && value.size() <= 32;
    const bool is_plain =
        !value.empty() && value.size() <= 64 && value.find_first_of("\"\\\n") == std::string::npos;
    ASSERT_EQ(failed, (is_number ? 0U : 1U) + (is_plain ? 0U : 2U) + 8U) << value;
    numbers += is_number ? 1 : 0;
  }
  EXPECT_GT(numbers, rounds);
}

INSTANTIATE_TEST_SUITE_P(, Kernel,
                         ::testing::ValuesIn(available_kernels().begin(), available_kernels().end()),
                         [](const auto& each) { return std::string(each.param->name); });

}  // namespace

// Keeps addresses out of the tests' names.
void PrintTo(const kernel* each, std::ostream* out) { *out << each->name; }

}  // namespace redoflow::scan
