// DDL whose effect on positions, types or the key is not certain: what may be wrong is forgotten.
#include <gtest/gtest.h>

#include "parser/ddl/ddl.hpp"
#include "redoflow/parser.hpp"
#include "tests/parser/ddl_support.hpp"

namespace redoflow {
namespace {

using ddl_test::describe;

struct history_case {
  std::vector<const char*> statements;
  const char* want;
};

void expect_histories(const std::vector<history_case>& cases, const dictionary& start = {},
                      bool is_description = false) {
  for (const auto& [statements, want] : cases) {
    dictionary tables = start;
    for (const char* sql : statements)
      apply_ddl(tables, sql, {.owner = "S", .is_description = is_description});
    EXPECT_EQ(describe(tables.find({"", "S", "T"})), want) << statements.back();
  }
}

// As an export gives it.
dictionary exported_with(std::initializer_list<std::tuple<const char*, const char*, int>> columns,
                         std::vector<std::string> key = {}) {
  table made = {.name = {"", "S", "T"}, .key = std::move(key)};
  for (const auto& [name, type, position] : columns)
    made.columns.emplace_back(make_column(name, type)).stored_position = position;
  dictionary tables;
  tables.put(made);
  return tables;
}

TEST(DoubtfulDdl, AHiddenColumnMayShiftLaterOnes) {
  const char* const create = "create table t (a date)";
  expect_histories({
      {{create, "alter table t add b date default sysdate", "alter table t add c date"},
       "1 A DATE, 0 B DATE, 0 C DATE"},
      {{create, "alter table t add (b date, c date default sysdate null)"}, "1 A DATE, 0 B DATE, 0 C DATE"},
      {{create, "alter table t add b date default sysdate not null disable"}, "1 A DATE, 0 B DATE"},
      {{create, "alter table t add b date default sysdate", "alter table t drop column b",
        "alter table t add c date"},
       "1 A DATE, 0 C DATE"},
      {{create, "alter table t add b date default sysdate not null"}, "1 A DATE, 2 B DATE!"},
      {{create, "alter table t add b date default on null sysdate"}, "1 A DATE, 2 B DATE!"},
      {{create, "alter table t add b date invisible", "alter table t modify (b visible default sysdate)"},
       "1 A DATE, 2 B DATE"},
      {{create, "alter table t add (b long, c date)"}, "1 A DATE, 0 B LONG, 0 C DATE"},
      {{"create table t (a date, b date default sysdate)"}, "1 A DATE, 2 B DATE"},
      {{"create table t (a date, b long, c date)", "alter table t modify b clob"},
       "1 A DATE, 0 B CLOB, 0 C DATE"},
      {{"create table t (a xmltype, b date) xmltype a store as object relational"}, "0 A XMLTYPE, 0 B DATE"},
      {{"create blockchain table t (a date) no drop", "alter table t add b date"}, "1 A DATE, 0 B DATE"},
  });
  expect_histories(
      {{{"alter table t add c date default sysdate"}, "1 A DATE, 2 SYS_NC00002$ RAW, 3 B DATE, 4 C DATE"}},
      exported_with({{"A", "DATE", 1}, {"SYS_NC00002$", "RAW", 2}, {"B", "DATE", 3}}));
  expect_histories({{{"alter table t drop column a"}, "1 B DATE, 0 C DATE"}},
                   exported_with({{"A", "DATE", 1}, {"B", "DATE", 2}, {"C", "DATE", 4}}));
}

TEST(DoubtfulDdl, AKeyColumnStaysNotNullWhenItsTypeIsForgotten) {
  expect_histories(
      {{{"create table t (a date primary key, b date not null)", "alter table t modify (a frobnicated, b"},
        "1 A!, 2 B; key A; untrusted"}});
}

TEST(DoubtfulDdl, ADescriptionHidesHowTheTableGrew) {
  expect_histories({{{"create table t (a date default sysdate, b date default sysdate not null, c date "
                      "default sysdate, d date)"},
                     "1 A DATE, 2 B DATE!, 0 C DATE, 0 D DATE"},
                    {{"create table t (a date, b long, c date)"}, "1 A DATE, 0 B LONG, 0 C DATE"},
                    {{"create table t (a date, b long)"}, "1 A DATE, 2 B LONG"},
                    {{"create table t (b date invisible, a date)"}, "0 B DATE, 0 A DATE"}},
                   {}, true);
}

TEST(DoubtfulDdl, APositionOfNoKnownColumnIsAnError) {
  parser reader({}, exported_with({{"A", "NUMBER", 1}, {"B", "NUMBER", 3}, {"C", "NUMBER", 0}}));
  record change;
  EXPECT_FALSE(
      reader.parse(R"(update "S"."T" set "COL 3" = NULL where "COL 1" = HEXTORAW('c105');)", change));
  for (const char* sql :
       {R"(update "S"."T" set "COL 2" = NULL;)", R"(update "S"."T" set "COL 4" = HEXTORAW('c105');)"}) {
    const std::optional<parse_failure> failure = reader.parse(sql, change);
    ASSERT_TRUE(failure) << sql;
    EXPECT_NE(failure->cure.find("SEGMENT_COLUMN_ID"), std::string::npos);
  }
}

TEST(DoubtfulDdl, ATypeThatMayHaveChangedIsForgotten) {
  const char* const create = "create table t (a date primary key, b number, c number)";
  expect_histories({
      {{create, "alter table t modify (b varchar2(9)"}, "1 A DATE!, 2 B, 3 C NUMBER; key A; untrusted"},
      {{create, R"(alter table t modify (c date, "B" varchar2(9) default 'x))"},
       "1 A DATE!, 2 B, 3 C DATE; key A; untrusted"},
      {{create, "alter table t modify b novel_type"}, "1 A DATE!, 2 B, 3 C NUMBER; key A; untrusted"},
      {{create, "alter table t add b varchar2(9)"}, "1 A DATE!, 2 B VARCHAR2, 3 C NUMBER; key A; untrusted"},
      {{create, "alter table t drop column a, b"}, "1 A, 2 B, 3 C NUMBER; untrusted"},
  });
}

TEST(DoubtfulDdl, AKeyThatMayBeGoneIsForgotten) {
  const char* const unnamed = "create table t (a date primary key)";
  expect_histories({
      {{unnamed, "alter table t drop constraint t_fk"}, "1 A DATE!; key A"},
      {{unnamed, "alter table t drop constraint sys_c0071"}, "1 A DATE; untrusted"},
      {{unnamed, "alter table t disable constraint sys_c0071"}, "1 A DATE; untrusted"},
      {{unnamed, "alter table t rename constraint sys_c0071 to k", "alter table t drop constraint k"},
       "1 A DATE; untrusted"},
      {{"create table t (a date constraint k primary key)", "alter table t drop constraint sys_c0071"},
       "1 A DATE!; key A"},
  });
  expect_histories({{{"alter table t drop constraint t_pk"}, "1 A DATE; untrusted"}},
                   exported_with({{"A", "DATE", 1}}, {"A"}));
}

TEST(DoubtfulDdl, AUserTakesItsTablesAlong) {
  const char* const create = "create table t (a date)";
  expect_histories({
      {{create, "drop user s cascade"}, "none"},
      {{create, "drop user other cascade"}, "1 A DATE"},
      {{create, "drop user s cascade", "create table if not exists t (a clob)"}, "1 A CLOB"},
  });
}

}  // namespace
}  // namespace redoflow
