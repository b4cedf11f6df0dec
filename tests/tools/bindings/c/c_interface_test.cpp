// The C interface's promises about lifetimes, errors and threads. test_same_values.py covers its values.
#include <gtest/gtest.h>

#include <cstddef>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "redoflow/redoflow.h"

namespace {

// Programs are compiled against these layouts.
static_assert(sizeof(redoflow_statement) == 32 && sizeof(redoflow_field) == 16 &&
              sizeof(redoflow_timestamp) == 32 && sizeof(redoflow_interval) == 24);
static_assert(offsetof(redoflow_field, kind) == 14 && offsetof(redoflow_column, key_position) == 44 &&
              offsetof(redoflow_table, slot) == 72 && offsetof(redoflow_failure, cause) == 16 &&
              offsetof(redoflow_change, changed_count) == 80);

redoflow_text text(std::string_view from) { return {from.data(), from.size()}; }
std::string string_of(redoflow_text from) { return {from.data, from.size}; }

std::string insert(const std::string& table, const std::string& column, const std::string& value) {
  return R"(insert into "S".")" + table + R"("(")" + column + R"(") values ()" + value + ")";
}

std::string shown(const redoflow_change* change) {
  if (change->failure != nullptr) return change->failure->message;
  const redoflow_field& value = change->after[0];
  const redoflow_column& column = *change->table->columns[value.column];
  return string_of(change->table->name) + "." + string_of(column.name) + " " + string_of(column.type) + "=" +
         string_of({value.data, value.size});
}

class session {
 public:
  redoflow_parser* get() const { return parser_.get(); }
  bool says(std::string_view words) const {
    return std::string(redoflow_message(get())).find(words) != std::string::npos;
  }

  // Each statement has an allocation of exactly its size, so that a sanitizer sees a read past it.
  const redoflow_change* const* parse(const std::vector<std::string>& texts) {
    texts_.clear();
    std::vector<redoflow_statement> batch;
    batch.reserve(texts.size());
    for (const std::string& each : texts)
      batch.push_back({{texts_.emplace_back(each.begin(), each.end()).data(), each.size()}});
    const redoflow_change* const* changes = nullptr;
    EXPECT_EQ(redoflow_parse(get(), batch.data(), batch.size(), &changes), REDOFLOW_OK);
    return changes;
  }

  redoflow_status follow(std::string_view ddl) const {
    return redoflow_follow_ddl(get(), {text(ddl)}, text("S"));
  }

 private:
  std::unique_ptr<redoflow_parser, decltype(&redoflow_free)> parser_{redoflow_new(), redoflow_free};
  std::vector<std::vector<char>> texts_;
};

// Every statement adds a table or a column, and has a value that is converted in the parser's scratch memory.
void check_a_growing_batch(int count) {
  session parser;
  std::vector<std::string> statements;
  std::vector<std::string> wanted;
  for (int i = 0; i < count; ++i) {
    const std::string table = "T" + std::to_string(i / 3) + std::string(100, 'X');
    const std::string column = "C" + std::to_string(i);
    statements.push_back(insert(table, column, "'it''s " + column + "'"));
    wanted.push_back(std::string(table).append(".").append(column).append(" =it's ").append(column));
  }
  for (int round = 0; round < 2; ++round) {
    const redoflow_change* const* changes = parser.parse(statements);
    for (int i = 0; i < count; ++i) ASSERT_EQ(shown(changes[i]), wanted[i]);
  }
}

TEST(CInterface, EarlyChangesSurviveTheRestOfTheirBatch) { check_a_growing_batch(60'000); }

TEST(CInterface, ATableThatGrowsIsHeldOnceAndGetsANewSerial) {
  session parser;
  const std::uint64_t serial = parser.parse({insert("T", "A", "1")})[0]->table->serial;
  EXPECT_EQ(parser.parse({insert("T", "A", "1")})[0]->table->serial, serial);
  const redoflow_change* const* changes = parser.parse({insert("T", "B", "2"), insert("T", "C", "3")});
  EXPECT_EQ(changes[0]->table, changes[1]->table);
  EXPECT_EQ(changes[0]->table->column_count, 3);
  EXPECT_NE(changes[0]->table->serial, serial);
}

TEST(CInterface, ParsersOnSeveralThreadsShareNothing) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& each : threads) each = std::jthread(check_a_growing_batch, 2000);
}

TEST(CInterface, ChangesOutliveNewOptionsAndTables) {
  session parser;
  ASSERT_EQ(parser.follow("create table t (v number)"), REDOFLOW_OK);
  const redoflow_change* first = parser.parse({insert("T", "V", "'.5'")})[0];
  const std::uint64_t serial = first->table->serial;
  ASSERT_EQ(parser.follow("alter table t modify v varchar2(9)"), REDOFLOW_OK);
  ASSERT_EQ(redoflow_set_option(parser.get(), "year-pivot", "1900"), REDOFLOW_OK);
  EXPECT_EQ(shown(first), "T.V NUMBER=0.5");

  const redoflow_change* const* next =
      parser.parse({insert("T", "V", "'.5'"), insert("U", "V", "TO_DATE('09-JUL-31', 'DD-MON-YY')")});
  EXPECT_EQ(shown(next[0]), "T.V VARCHAR2=.5");
  EXPECT_NE(next[0]->table->serial, serial);
  EXPECT_EQ(shown(next[1]), "U.V =1931-07-09T00:00:00");
  EXPECT_EQ(next[1]->flags, REDOFLOW_LOST_TIME_OF_DAY);
}

TEST(CInterface, RefusesEveryCutOfAStatementButNotItsNeighbours) {
  const std::string whole = insert("T", "V", "UNISTR('\\00F8') || '\xC3\xB8'");
  std::vector<std::string> statements;
  for (std::size_t size = 0; size < whole.size(); ++size)
    statements.insert(statements.end(), {whole.substr(0, size), whole});
  session parser;
  const redoflow_change* const* changes = parser.parse(statements);
  for (std::size_t i = 0; i < statements.size(); i += 2) {
    ASSERT_NE(changes[i]->failure, nullptr) << statements[i];
    EXPECT_EQ(changes[i]->failure->cause == REDOFLOW_BAD_ENCODING, statements[i].ends_with('\xC3'));
    EXPECT_LE(changes[i]->failure->offset_bytes, statements[i].size());
    EXPECT_NE(shown(changes[i]).find(". Cure: "), std::string::npos);
    EXPECT_EQ(shown(changes[i + 1]), "T.V =\xC3\xB8\xC3\xB8");
  }
}

TEST(CInterface, ACallThatFailsSaysWhyAndChangesNothing) {
  session parser;
  ASSERT_EQ(redoflow_load_dictionary(parser.get(), "fixtures/orders/columns.csv"), REDOFLOW_OK);
  ASSERT_EQ(redoflow_set_option(parser.get(), "db-time-zone", "+05:30"), REDOFLOW_OK);
  for (const char* name :
       {"db-time-zone", "db-charset", "db-national-charset", "date-language", "date-format",
        "timestamp-format", "timestamp-tz-format", "year-pivot", "repair-quotes", "encoding", "colour"}) {
    EXPECT_EQ(redoflow_set_option(parser.get(), name, "NONSENSE"), REDOFLOW_BAD_ARGUMENT) << name;
    EXPECT_TRUE(parser.says("'NONSENSE'") || parser.says("'colour'")) << redoflow_message(parser.get());
  }
  EXPECT_EQ(redoflow_load_dictionary(parser.get(), "-"), REDOFLOW_CANNOT_OPEN);
  EXPECT_EQ(redoflow_load_dictionary(parser.get(), "fixtures/orders/redo.csv"), REDOFLOW_BAD_INPUT);
  EXPECT_TRUE(parser.says("redo.csv"));
  EXPECT_EQ(parser.follow("drop table \xFF"), REDOFLOW_BAD_INPUT);
  EXPECT_TRUE(parser.says("byte offset 11"));
  EXPECT_EQ(parser.follow("create table u as select * from v"), REDOFLOW_OK);
  EXPECT_TRUE(parser.says("cannot follow the DDL of S.U"));

  const redoflow_change* const* changes =
      parser.parse({R"(insert into "SHOP"."ORDERS"("TOTAL") values ('.5'))",
                    insert("T", "V", "TO_TIMESTAMP_TZ('2031-07-09 18:05:42')")});
  EXPECT_EQ(shown(changes[0]), "ORDERS.TOTAL NUMBER=0.5");
  EXPECT_EQ(shown(changes[1]), "T.V =2031-07-09T18:05:42.000000000+05:30");
  EXPECT_STREQ(redoflow_message(parser.get()), "");
}

TEST(CInterface, LimitsAreOptions) {
  const std::string sql = R"(insert into "S"."T"("A","B") values (1,"S"."O"("S"."O"("S"."O"(2)))))";
  for (const char* name : {"max-statement-size", "max-columns", "max-nesting"}) {
    session parser;
    ASSERT_EQ(redoflow_set_option(parser.get(), name, "1"), REDOFLOW_OK);
    const redoflow_failure* failure = parser.parse({sql})[0]->failure;
    ASSERT_NE(failure, nullptr) << name;
    EXPECT_EQ(failure->cause, REDOFLOW_OVER_LIMIT) << failure->message;
    ASSERT_EQ(redoflow_set_option(parser.get(), name, "200"), REDOFLOW_OK);
    EXPECT_EQ(shown(parser.parse({sql})[0]), "T.A =1");
  }
}

TEST(CInterface, NullPointersAreErrors) {
  session parser;
  const redoflow_change* const* changes = parser.parse({insert("T", "V", "'7'")});
  double number = 0;
  EXPECT_EQ(redoflow_as_double(changes[0]->after, &number), REDOFLOW_BAD_ARGUMENT);
  EXPECT_EQ(redoflow_as_timestamp(changes[0]->after, nullptr), REDOFLOW_BAD_ARGUMENT);
  const redoflow_statement lacks_text = {{nullptr, 5}};
  for (const redoflow_status status :
       {redoflow_parse(nullptr, nullptr, 0, &changes), redoflow_parse(parser.get(), nullptr, 1, &changes),
        redoflow_parse(parser.get(), nullptr, 0, nullptr),
        redoflow_parse(parser.get(), &lacks_text, 1, &changes),
        redoflow_follow_ddl(parser.get(), lacks_text, {}), redoflow_load_dictionary(parser.get(), nullptr),
        redoflow_set_option(parser.get(), nullptr, ""),
        redoflow_set_option(parser.get(), "encoding", nullptr), redoflow_as_double(nullptr, &number)}) {
    EXPECT_EQ(status, REDOFLOW_BAD_ARGUMENT);
  }
  EXPECT_EQ(changes, nullptr);
  EXPECT_TRUE(parser.says("null pointer"));
  EXPECT_NE(redoflow_message(nullptr), nullptr);
  EXPECT_EQ(redoflow_parse(parser.get(), nullptr, 0, &changes), REDOFLOW_OK);
  redoflow_free(nullptr);
}

}  // namespace
