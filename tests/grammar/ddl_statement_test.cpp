#include <gtest/gtest.h>

#include <string>

#include "grammar/ddl.hpp"

namespace redoflow::grammar::ddl {
namespace {

TEST(DdlGrammar, ReadsTheVerbAndTheNames) {
  const struct {
    std::string_view sql;
    verb what;
    std::string_view schema, table, new_name;
  } cases[] = {
      {"\n /* a */ Create--b\nTable grove . tree$#_1(a date)", verb::create, "GROVE", "TREE$#_1", ""},
      {R"(create table "Gr.ove"."it's (a) tree" (a date);)", verb::create, "Gr.ove", "it's (a) tree", ""},
      {"create table größe_żółw_ёж_λόγος (a date)", verb::create, "", "GRÖßE_ŻÓŁW_ЁЖ_ΛΌΓΟΣ", ""},
      {"create private temporary table ora$ptt_a (a date)", verb::create, "", "ORA$PTT_A", ""},
      {"create immutable table if not exists t (a date) no drop until 3 days idle", verb::create, "", "T",
       ""},
      {"alter table if exists t rename to u", verb::alter, "", "T", "U"},
      {"rename t to \"u\";", verb::rename, "", "T", "u"},
      {"drop table g.t cascade constraints AS \"BIN$a==$0\" ;", verb::drop, "G", "T", "BIN$a==$0"},
      {"drop table if exists t purge", verb::drop, "", "T", ""},
      {"truncate table\"T\"reuse storage", verb::truncate, "", "T", ""},
      {"flashback table t to before drop rename to u", verb::flashback, "", "T", "U"},
      {"flashback table t to scn 7", verb::other},
      {"create tablespace t", verb::other},
      {"create materialized view v as select * from t", verb::other},
      {"truncate cluster c", verb::other},
      {"comment on table t is 'drop table t'", verb::other},
      {"", verb::other},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.sql);
    const statement got = read_statement(c.sql);
    EXPECT_EQ(got.what, c.what);
    EXPECT_EQ(got.table.schema, c.schema);
    EXPECT_EQ(got.table.name, c.table);
    EXPECT_EQ(got.new_name, c.new_name);
    EXPECT_FALSE(got.unreadable);
  }
}

TEST(DdlGrammar, StepsOverClausesThatChangeNoColumn) {
  for (const std::string clause : {
           "add partition p9 values less than (900) tablespace u",
           "add partition by_hash",
           "add overflow tablespace u",
           "add supplemental log data (primary key) columns, supplemental log group g (a, b no log) always",
           "add (supplemental log data (all) columns)",
           "add (scope for (a) is u)",
           "add period for valid (a, b)",
           "add clustering by linear order (a)",
           "modify partition p add values ('a')",
           "modify partition p drop values ('a')",
           "modify partition by hash (a) partitions 4 online",
           "modify subpartition for (1) unusable local indexes",
           "modify default attributes for partition p pctfree 5",
           "modify lob (a) (shrink space)",
           "modify nested table a return as locator",
           "modify varray a (cache)",
           "modify column a not substitutable at all levels",
           "drop supplemental log group g",
           "drop columns continue checkpoint 250",
           "rename partition p to q",
           "split partition p at (5) into (partition a, partition b)",
           "merge partitions a, b into partition c",
           "set interval (numtoyminterval(1, 'MONTH'))",
           "ilm add policy row store compress advanced row after 3 days of no modification",
           "move lob (a) store as securefile (tablespace u) online",
           "enable row movement disable all triggers",
           "an option = 'of the future' (with (parts))",
       }) {
    SCOPED_TRACE(clause);
    const statement got = read_statement("alter table t " + clause);
    EXPECT_FALSE(got.unreadable);
    EXPECT_FALSE(got.rows_affected);
    EXPECT_TRUE(got.clauses.empty());
  }
}

TEST(DdlGrammar, NoticesTheEndOfAUniqueKey) {
  for (const std::string clause :
       {"modify unique (a) disable", "drop unique (a) drop index", "disable novalidate unique (a)"}) {
    SCOPED_TRACE(clause);
    const statement got = read_statement("alter table t " + clause);
    EXPECT_FALSE(got.unreadable);
    ASSERT_EQ(got.clauses.size(), 1U);
    EXPECT_EQ(got.clauses[0].kind, clause_kind::end_unique_key);
    EXPECT_EQ(got.clauses[0].columns, std::vector<std::string>{"A"});
  }
}

TEST(DdlGrammar, NoticesRowsThatGoWithoutDml) {
  for (const std::string clause : {
           "truncate partition p drop storage update indexes",
           "truncate subpartitions a, b drop all storage",
           "drop partition for (date '2031-01-01')",
           "drop subpartition s",
           "exchange partition p with table u including indexes without validation",
           "move online including rows where a is not null",
       }) {
    SCOPED_TRACE(clause);
    const statement got = read_statement("alter table t " + clause);
    EXPECT_TRUE(got.rows_affected);
    EXPECT_FALSE(got.unreadable);
    EXPECT_TRUE(got.clauses.empty());
  }
}

TEST(DdlGrammar, KeepsOnlyTheClausesBeforeAnUnreadableOne) {
  const struct {
    std::string clauses;
    std::size_t kept;
  } cases[] = {
      {"", 0},
      {"add", 0},
      {"add column a date", 0},
      {"add a date, b date", 0},
      {"add (a date, b number(7,", 1},
      {"add (a date default 'open)", 0},
      {"add a interval day", 0},
      {"add primary key (a b)", 0},
      {"add a date drop (b, ", 1},
      {"add a date /* open", 1},
      {"drop a", 0},
      {"drop column a, b", 0},
      {"rename column a b", 0},
      {"set unused", 0},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.clauses);
    const statement got = read_statement("alter table t " + c.clauses);
    EXPECT_TRUE(got.unreadable);
    EXPECT_EQ(got.clauses.size(), c.kept);
  }
}

TEST(DdlGrammar, DeepNestingCostsNeitherStackNorTime) {
  constexpr std::size_t depth = 200'000;
  const std::string opened = "create table t (a number default " + std::string(depth, '(');
  const statement closed = read_statement(opened + std::string(depth, ')') + ", b date)");
  EXPECT_FALSE(closed.unreadable);
  EXPECT_EQ(closed.clauses.size(), 2U);
  EXPECT_TRUE(read_statement(opened).unreadable);
}

}  // namespace
}  // namespace redoflow::grammar::ddl
