#include "redoflow/parser.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "parser/engine.hpp"
#include "tests/grammar/guarded_text.hpp"
#include "tests/grammar/sample_statements.hpp"

namespace redoflow {
namespace {

dictionary table_of(std::initializer_list<std::pair<const char*, const char*>> columns) {
  table made = {.name = {"", "S", "T"}};
  for (const auto& [name, type] : columns) {
    made.columns.push_back(make_column(name, type));
    made.columns.back().stored_position = static_cast<int>(made.columns.size());
  }
  dictionary tables;
  tables.put(made);
  return tables;
}

// The canonical text, or "error: " and what was expected.
std::string typed(const char* type, std::string_view value, const parser_options& options = {}) {
  parser reader(options, table_of({{"C", type}}));
  record change;
  const std::string sql = fmt::format(R"(insert into "S"."T"("C") values ({});)", value);
  const std::optional<parse_failure> failure = reader.parse(sql, change);
  return failure ? "error: " + failure->expected : std::string(change.after[0].text());
}

TEST(Parser, ReadsEdgeValues) {
  const struct {
    const char* type;
    std::string_view value;
    std::string_view want;
  } cases[] = {
      {"NUMBER", "'+007.50'", "7.50"},
      {"NUMBER", "'5.'", "5"},
      {"BINARY_FLOAT", "'1.00000001E-001'", "0.100000001"},
      {"BINARY_DOUBLE", "'1.5E+003'", "1500"},
      {"BINARY_DOUBLE", "'1.5E+300'", "1.5E+300"},
      {"BINARY_FLOAT", "'3.40282347E+038'", "3.40282347E+038"},
      {"BINARY_FLOAT", "'-1.40129846E-045'", "-1.40129846E-045"},
      {"BINARY_FLOAT", "'0E+999'", "0E+999"},
      {"BINARY_DOUBLE", "'-1.7976931348623157E+308'", "-1.7976931348623157E+308"},
      {"BINARY_DOUBLE", "'4.9406564584124654E-324'", "4.9406564584124654E-324"},
      {"DATE", "TO_DATE('1500-02-29 00:00:00', 'YYYY-MM-DD HH24:MI:SS')", "1500-02-29T00:00:00"},
      {"DATE", "TO_DATE('0000-01-01 00:00:00', 'YYYY-MM-DD HH24:MI:SS')", "0000-01-01T00:00:00"},
      {"DATE", "TO_DATE('09-MÄR-31', 'DD-MON-RR')", "2031-03-09T00:00:00"},
      {"DATE", "TO_DATE('310709', 'RRMMDD')", "2031-07-09T00:00:00"},
      {"DATE", "TO_DATE('2032-060 03661', 'YYYY-DDD SSSSS')", "2032-02-29T01:01:01"},
      {"DATE", "TO_DATE('Wednesday, July      09, 2031', 'Day, Month DD, YYYY')", "2031-07-09T00:00:00"},
      {"DATE", R"(TO_DATE('2031-07-09T18:05:42', 'YYYY-MM-DD"T"HH24:MI:SS'))", "2031-07-09T18:05:42"},
      {"TIMESTAMP", "TO_TIMESTAMP('09.07.31 18:05:42,25')", "2031-07-09T18:05:42.250000000"},
      {"TIMESTAMP WITH TIME ZONE", "TO_TIMESTAMP_TZ('2021-07-15 12:00:00 America/Lima')",
       "2021-07-15T12:00:00.000000000-05:00"},
      {"TIMESTAMP WITH TIME ZONE", "TO_TIMESTAMP_TZ('2021-11-07 01:30:00 America/Denver MDT')",
       "2021-11-07T01:30:00.000000000-06:00"},
      {"TIMESTAMP WITH TIME ZONE", "HEXTORAW('7883070913062b00000000842c')",
       "2031-07-10T03:05:42.000000000+09:00"},
      {"BOOLEAN", "'1'", "true"},
  };
  for (const auto& each : cases) EXPECT_EQ(typed(each.type, each.value), each.want) << each.value;
}

TEST(Parser, RefusesAFloatBeyondItsRange) {
  const std::string refusal = "error: a number within the range of the column's type";
  for (const char* value : {"'3.5E+038'", "'-3.4028236e38'", "'1E+9999'", "'1E-046'",
                            "'350000000000000000000000000000000000000'", "'3500000000000000000E+020'"})
    EXPECT_EQ(typed("BINARY_FLOAT", value), refusal) << value;
  for (const char* value : {"'1.8E+308'", "'-1.7976931348623159E+308'", "'1E-325'"})
    EXPECT_EQ(typed("BINARY_DOUBLE", value), refusal) << value;
}

TEST(Parser, KnowsTheDictionarysColumnsBeforeAStatementNamesOne) {
  parser reader({}, table_of({{"A", "NUMBER"}, {"B", "NUMBER"}, {"V", "VARCHAR2"}}));
  record change;
  ASSERT_FALSE(reader.parse(R"(delete from "S"."T" where ROWID = 'AAAR3sAAEAAAACXAAB';)", change));
  EXPECT_EQ(change.table->columns, change.table->definition->columns);
  ASSERT_FALSE(reader.parse(R"(insert into "S"."T"("B") values (2);)", change));
  EXPECT_EQ(change.table->columns, change.table->definition->columns);
  EXPECT_EQ(change.after[0].column, 1);
}

TEST(Parser, RefusesWhatDoesNotFitRatherThanGuess) {
  const struct {
    const char* type;
    std::string_view value;
    std::string_view want;
  } cases[] = {
      {"NUMBER", "'1,234.5'", "a number"},
      {"NUMBER", "'-'", "a number"},
      {"NUMBER", "'Nan'", "a number"},
      {"NUMBER", "' 1'", "a number"},
      {"NUMBER", "HEXTORAW('c1')", "the bytes of a NUMBER"},
      {"NUMBER", "HEXTORAW('3e5e')", "the bytes of a NUMBER"},
      {"VARCHAR2", "TO_DATE('09-JUL-31', 'DD-MON-RR')", "a value of the column's type"},
      {"VARCHAR2", "HEXTORAW('f6')", "UTF-8 text"},
      {"DATE", "'2031-07-09'", "a value of the column's type"},
      {"DATE", "TIMESTAMP ' 2031-07-09 18:05:42.5'", "a value of the column's type"},
      {"DATE", "TO_DATE('2031-07-09 24:00:00', 'YYYY-MM-DD HH24:MI:SS')", "a date and time that exist"},
      {"DATE", "TO_DATE('2031-07-09 18:60:00', 'YYYY-MM-DD HH24:MI:SS')", "a date and time that exist"},
      {"DATE", "TO_DATE('2031-04-31 18:00:00', 'YYYY-MM-DD HH24:MI:SS')", "a date and time that exist"},
      {"DATE", "TO_DATE('2031-07-09', 'YYYY-MM-DD HH24:MI:SS')", "a date and time that follow the mask"},
      {"DATE", "TO_DATE('07-09', 'MM-DD')", "a mask of known elements, with a year, a month and a day"},
      {"TIMESTAMP", "TO_TIMESTAMP('03-04-2031 18:05:42.25')",
       "a date whose day, month and year can be told apart"},
      {"TIMESTAMP", "TO_TIMESTAMP('31/07/09 18:05:42.25')",
       "a date whose day, month and year can be told apart"},
      {"TIMESTAMP", "TO_TIMESTAMP('2031-07-09 18:05:42.1234567891')", "a date and time in a known form"},
      {"TIMESTAMP", "TO_TIMESTAMP('09-JUL-31 13.05.42 PM')", "a date and time that exist"},
      {"TIMESTAMP", "TO_TIMESTAMP_TZ('2031-07-09 18:05:42 +01:00')", "a value of the column's type"},
      {"TIMESTAMP WITH TIME ZONE", "TO_TIMESTAMP_TZ('2031-07-09 18:05:42 localtime')",
       "a time zone region that the system's tz database knows"},
      {"TIMESTAMP WITH TIME ZONE", "TO_TIMESTAMP_TZ('2031-07-09 18:05:42 Asia/../UTC')",
       "a time zone region that the system's tz database knows"},
      {"INTERVAL YEAR TO MONTH", "TO_YMINTERVAL('+01-12')", "an interval whose parts are in range"},
      {"RAW", "HEXTORAW('abc')", "an even number of hex digits"},
  };
  for (const auto& each : cases)
    EXPECT_EQ(typed(each.type, each.value), "error: " + std::string(each.want)) << each.value;
}

TEST(Parser, FollowsItsOptions) {
  EXPECT_EQ(typed("DATE", "TO_DATE('01-JAN-31', 'DD-MON-RR')", {.year_pivot = 1900}), "1931-01-01T00:00:00");
  EXPECT_EQ(typed("TIMESTAMP", "TO_TIMESTAMP('2031-07-09 18:05:42.5')",
                  {.timestamp_format = "YYYY-DD-MM HH24:MI:SSXFF"}),
            "2031-09-07T18:05:42.500000000");
  EXPECT_EQ(typed("VARCHAR2", "HEXTORAW('4bf680')", {.db_charset = "WE8MSWIN1252"}), "Kö€");
  EXPECT_EQ(typed("VARCHAR2", "HEXTORAW('eda0b4edb49e')", {.db_charset = "UTF8"}), "𝄞");
  EXPECT_THROW(parser({.db_time_zone = "Nowhere/Orchard"}), std::invalid_argument);
  EXPECT_THROW(parser({.db_charset = "KLINGON"}), std::invalid_argument);
  EXPECT_THROW(parser({.timestamp_format = "HH24:MI"}), std::invalid_argument);
}

TEST(Parser, NamesThePlaceOfAFailureButNoValue) {
  parser reader({}, table_of({{"A", "NUMBER"}, {"B", "NUMBER"}}));
  record change;
  const parse_failure failure = *reader.parse(R"(update "S"."T" set "A" = '1' where "B" = 'secret')", change);
  EXPECT_EQ(failure.cause, failure_cause::bad_value);
  EXPECT_EQ(failure.offset_bytes, 42U);
  EXPECT_EQ(failure.table, (table_name{"", "S", "T"}));
  EXPECT_EQ(failure.column, "B");
  EXPECT_EQ((failure.expected + failure.cure).find("secret"), std::string::npos);
  EXPECT_EQ(reader.parse(R"(update "S"."T" set "A" = '1)", change)->cause, failure_cause::truncated);
}

TEST(Parser, TakesARepeatedColumnOnlyWithOneValue) {
  parser reader;
  record change;
  ASSERT_FALSE(reader.parse(R"(delete from "T" where "A" = '1' and "B" IS NULL and "A" = '1')", change));
  EXPECT_EQ(change.before.size(), 2U);
  EXPECT_EQ(reader.parse(R"(delete from "T" where "A" = '1' and "A" = '2')", change)->expected,
            "one value for each column");
}

TEST(Parser, DoesNotConvertWhatIsProjectedAway) {
  parser reader({.keep_column = [](const table_name&, std::string_view name) { return name != "B"; }},
                table_of({{"A", "NUMBER"}, {"B", "NUMBER"}}));
  record change;
  ASSERT_FALSE(reader.parse(
      R"(update "S"."T" set "B" = 'not a number', "A" = '2' where "B" = Unsupported Type)", change));
  ASSERT_EQ(change.after.size(), 1U);
  EXPECT_EQ(change.after[0].text(), "2");
  EXPECT_EQ(change.changed.size(), 1U);
  EXPECT_TRUE(change.before.empty());
  EXPECT_FALSE(change.has_unavailable);
}

std::string outcome(engine& reader, std::string_view sql) {
  record change;
  if (const auto failure = reader.parse(sql, change)) {
    return fmt::format("error at {} in {}: {}", failure->offset_bytes, failure->column, failure->expected);
  }
  std::string text = fmt::format("{} {}", static_cast<int>(change.op), fmt::join(change.changed, ","));
  for (const std::span<const field> image : {change.before, change.after}) {
    for (const field& value : image) {
      // An encoder copies 64 bytes of such a value.
      const std::string copied(value.data, value.short_and_plain ? 64 : value.size);
      text += fmt::format(" {}:{}:{}", change.column_of(value).name, static_cast<int>(value.kind),
                          copied.substr(0, value.size));
    }
    text += " |";
  }
  return text;
}

TEST(Parser, GivesTheSameForDamagedStatementsWhateverItHasLearned) {
  const dictionary tables =
      table_of({{"N", "NUMBER"}, {"V", "VARCHAR2"}, {"D", "DATE"}, {"TS", "TIMESTAMP(6)"}, {"R", "RAW"}});
  const std::vector<std::string> samples = testing::sample_statements();
  testing::guarded_text guard;
  engine fast({.repair_quotes = true}, tables, {}, true);
  engine plain({.repair_quotes = true}, tables, {scan::available_kernels().back(), false});
  std::mt19937 random(2);
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string sql = testing::damaged(samples[random() % samples.size()], random);
    const std::string want = outcome(plain, sql);
    ASSERT_EQ(outcome(fast, guard.at_end(sql)), want) << sql;
    accepted += want.starts_with("error") ? 0 : 1;
  }
  EXPECT_GT(accepted, 5000);
}

}  // namespace
}  // namespace redoflow
