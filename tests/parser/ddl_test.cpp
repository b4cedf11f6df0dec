#include "parser/ddl/ddl.hpp"

#include <gtest/gtest.h>

#include "tests/parser/ddl_support.hpp"

namespace redoflow {
namespace {

// Starts with S.T, object 7, defined for any container.
class Ddl : public testing::Test {
 protected:
  Ddl() { run("create table s.t (a date)", {"", "", "", 7}); }

  ddl_outcome run(std::string_view sql, const ddl_context& context = {"", "S"}) {
    return apply_ddl(tables, sql, context);
  }
  std::string shape(const table_name& name) const { return ddl_test::describe(tables.find(name)); }

  dictionary tables;
};

TEST_F(Ddl, SaysWhatHappenedToWhichTable) {
  const struct {
    std::string_view sql;
    ddl_kind kind;
    std::string_view name;
    bool followed;
    std::string_view t_afterwards;
  } cases[] = {
      {"truncate table t drop storage", ddl_kind::truncate, "S.T", true, "1 A DATE"},
      {"drop table t cascade constraints purge", ddl_kind::drop, "S.T", true, "none"},
      {"drop table r.t", ddl_kind::drop, "R.T", true, "1 A DATE"},
      {"drop table t AS \"BIN$a==$0\"", ddl_kind::drop, "S.T", true, "none"},
      {"alter table t rename to u", ddl_kind::rename, "S.U", true, "none"},
      {"rename unknown to t", ddl_kind::rename, "S.T", true, "none"},
      {"alter table unknown add b date", ddl_kind::alter, "S.UNKNOWN", true, "1 A DATE"},
      {"create global temporary table t (b date) on commit delete rows", ddl_kind::create, "S.T", true,
       "1 B DATE"},
      {"create table if not exists t (b date)", ddl_kind::create, "S.T", true, "1 A DATE"},
      {"create table t as select * from u", ddl_kind::create, "S.T", false, "none"},
      {"create table t (a, b not null) nologging as (select 1, 2 from u)", ddl_kind::create, "S.T", false,
       "none"},
      {"create table t of address (primary key (zip))", ddl_kind::create, "S.T", false, "none"},
      {"create table t (a date, b", ddl_kind::create, "S.T", false, "none"},
      {"alter table ? add b date", ddl_kind::alter, "S.T", false, "1 A DATE; untrusted"},
      {"flashback table u to before drop", ddl_kind::create, "S.U", false, "1 A DATE"},
      {"ALTER TABLE \"S\".\"T\" RENAME TO \"BIN$a==$0\" ;", ddl_kind::other, ".", true, "1 A DATE"},
      {"alter table \"BIN$a==$0\" rename to t", ddl_kind::other, ".", true, "1 A DATE"},
      {"drop table \"BIN$a==$0\" purge", ddl_kind::other, ".", true, "1 A DATE"},
      {"create index i on t (a)", ddl_kind::other, ".", true, "1 A DATE"},
  };
  const dictionary start = tables;
  for (const auto& c : cases) {
    SCOPED_TRACE(c.sql);
    tables = start;
    const ddl_outcome got = run(c.sql, {"", "S", "T"});
    EXPECT_EQ(got.kind, c.kind);
    EXPECT_EQ(got.table.schema + "." + got.table.name, c.name);
    EXPECT_EQ(got.not_followed.empty(), c.followed);
    EXPECT_FALSE(got.rows_affected);
    EXPECT_EQ(shape({"", "S", "T"}), c.t_afterwards);
  }
}

TEST_F(Ddl, AnAlterThatChangesNoColumnKeepsTheDefinitionItself) {
  const auto before = tables.find({"X", "S", "T"});
  EXPECT_TRUE(run("alter table t drop partition p", {"X", "S"}).rows_affected);
  EXPECT_EQ(tables.find({"X", "S", "T"}), before);
}

TEST_F(Ddl, ARenameCarriesTheColumnsAndTheObject) {
  const std::uint64_t revision = tables.find({"", "S", "T"})->revision;
  EXPECT_EQ(run("rename t to u").old_table, "T");
  EXPECT_EQ(shape({"", "S", "U"}), "1 A DATE");
  ASSERT_EQ(tables.find_object("", 7), tables.find({"", "S", "U"}));
  EXPECT_NE(tables.find_object("", 7)->revision, revision);
}

TEST_F(Ddl, OneContainersChangesAreNotSeenInAnother) {
  const auto shared = tables.find({"", "S", "T"});
  run("alter table t add b date", {"X", "S"});
  run("rename t to u", {"Y", "S"});
  run("drop table t", {"Z", "S"});
  EXPECT_EQ(ddl_test::describe(tables.find_object("X", 7)), "1 A DATE, 2 B DATE");
  EXPECT_EQ(shape({"Y", "S", "T"}), "none");
  EXPECT_EQ(shape({"Y", "S", "U"}), "1 A DATE");
  EXPECT_EQ(tables.find_object("Y", 7), tables.find({"Y", "S", "U"}));
  EXPECT_EQ(tables.find_object("Z", 7), nullptr);
  EXPECT_EQ(tables.find({"W", "S", "T"}), shared);
  EXPECT_EQ(tables.find_object("W", 7), shared);
  EXPECT_EQ(shape({"W", "S", "U"}), "none");
}

TEST_F(Ddl, OneSchemasChangesToAnOwnerlessTableAreNotSeenInAnother) {
  run("create table t (z date)", {});
  run("alter table p.t add b date");
  run("drop table q.t");
  EXPECT_EQ(shape({"", "P", "T"}), "1 Z DATE, 2 B DATE");
  EXPECT_EQ(shape({"", "Q", "T"}), "none");
  EXPECT_EQ(shape({"", "R", "T"}), "1 Z DATE");
  EXPECT_EQ(shape({"", "S", "T"}), "1 A DATE");
}

TEST_F(Ddl, AStatementWithNoOwnerMeansTheOnlyTableOfThatName) {
  EXPECT_EQ(run("alter table t add b date", {}).table.schema, "S");
  EXPECT_EQ(shape({"", "S", "T"}), "1 A DATE, 2 B DATE");
  EXPECT_EQ(shape({"", "R", "T"}), "none");
  run("drop table t", {});
  run("create table t (c date)", {});
  EXPECT_EQ(shape({"", "S", "T"}), "1 C DATE");
}

TEST_F(Ddl, FlashbackRestoresTheNewestDropOrTheNamedOne) {
  run("drop table t as \"BIN$1\"");
  EXPECT_EQ(tables.find_object("", 7), nullptr);
  for (const std::string_view column : {"b", "c"}) {
    run(fmt::format("create table t ({} date)", column));
    run("drop table t");
  }
  run("create table t (d date)");
  run("drop table t purge");

  const ddl_outcome newest = run("flashback table t to before drop rename to u");
  EXPECT_EQ(newest.kind, ddl_kind::create);
  EXPECT_EQ(newest.table.name, "U");
  EXPECT_EQ(newest.not_followed, "");
  EXPECT_EQ(shape({"", "S", "U"}), "1 C DATE");
  EXPECT_EQ(run("flashback table \"BIN$1\" to before drop").table.name, "T");
  EXPECT_EQ(ddl_test::describe(tables.find_object("", 7)), "1 A DATE");
  EXPECT_NE(run("flashback table r.t to before drop").not_followed, "");
}

TEST_F(Ddl, TheRecycleBinForgetsItsOldestTables) {
  run("drop table t");
  for (int i = 0; i < 1000; ++i) run("drop table other");
  EXPECT_NE(run("flashback table t to before drop").not_followed, "");
}

}  // namespace
}  // namespace redoflow
