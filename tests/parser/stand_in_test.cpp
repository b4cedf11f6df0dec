// What LogMiner writes in place of a value or a column list: the markers of long strings, and XMLType tables.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "parser/ddl/ddl.hpp"
#include "parser/engine.hpp"

namespace redoflow {
namespace {

// Such as "after C=figs ?D", where D is unavailable; or "error: " and what was expected. Each statement is
// read three times, so that the fast rules take it too.
std::string outcome_after(std::string_view ddl, std::string_view sql) {
  dictionary tables;
  apply_ddl(tables, ddl, {.owner = "S"});
  std::string first;
  for (const bool marks_plain : {false, true}) {
    engine reader({}, tables, {}, marks_plain);
    for (int round = 0; round < 3; ++round) {
      record change;
      const std::optional<parse_failure> failure = reader.parse(sql, change);
      std::string text = failure ? "error: " + failure->expected : "";
      for (const field& each : change.op == operation::remove ? change.before : change.after) {
        if (failure) break;
        const std::string& name = change.column_of(each).name;
        text += each.kind == value_kind::unavailable ? "?" + name + " "
                                                     : fmt::format("{}={} ", name, each.text());
      }
      if (!failure) {
        EXPECT_EQ(change.has_unavailable, text.find('?') != std::string::npos) << sql;
      }
      if (first.empty()) first = text;
      EXPECT_EQ(text, first) << sql;
    }
  }
  return first;
}

TEST(StandIn, TheMarkerOfAnExtendedStringIsNoValue) {
  const struct {
    const char* type;
    std::string_view value;
    std::string_view want;
  } cases[] = {
      {"VARCHAR2(4001)", "'LM_EMPTY_STRING'", "?C"},
      {"VARCHAR2(1001 CHAR)", "'LM_EMPTY_STRING'", "?C"},
      {"VARCHAR2", "'LM_EMPTY_STRING'", "?C"},
      {"NVARCHAR2(2001)", "'LM_EMPTY_STRING'", "?C"},
      {"NVARCHAR2(2001)", "UNISTR('LM_EMPTY_STRING')", "?C"},
      {"RAW(32767)", "'LM_EMPTY_STRING'", "?C"},
      {"VARCHAR2(4001)", "'LM_EMPTY_STRINGS'", "C=LM_EMPTY_STRINGS"},
      {"VARCHAR2(4001)", "'LM_EMPTY'", "C=LM_EMPTY"},
      {"VARCHAR2(4001)", "'lm_empty_string'", "C=lm_empty_string"},
      {"VARCHAR2(4000 BYTE)", "'LM_EMPTY_STRING'", "C=LM_EMPTY_STRING"},
      {"VARCHAR2(1000 CHAR)", "'LM_EMPTY_STRING'", "C=LM_EMPTY_STRING"},
      {"NVARCHAR2(2000)", "'LM_EMPTY_STRING'", "C=LM_EMPTY_STRING"},
      {"CHAR(15)", "'LM_EMPTY_STRING'", "C=LM_EMPTY_STRING"},
      {"CLOB", "'LM_EMPTY_STRING'", "C=LM_EMPTY_STRING"},
      {"LONG", "'LONG DATA'", "?C"},
      {"LONG RAW", "'LONG DATA'", "?C"},
      {"LONG", "'figs'", "C=figs"},
      {"VARCHAR2(4001)", "'LONG DATA'", "C=LONG DATA"},
  };
  for (const auto& [type, value, want] : cases) {
    SCOPED_TRACE(type);
    const std::string ddl = fmt::format("create table t (c {}, n number)", type);
    for (const char* form :
         {R"(insert into "S"."T"("C","N") values ({},'1');)", R"(update "S"."T" set "C" = {}, "N" = '1';)"}) {
      EXPECT_EQ(outcome_after(ddl, fmt::format(fmt::runtime(form), value)), fmt::format("{} N=1 ", want));
    }
  }
  EXPECT_EQ(outcome_after("", R"(insert into "S"."T"("C") values ('LM_EMPTY_STRING');)"), "?C ");
}

TEST(StandIn, AnXmlTypeTableHasNoColumnList) {
  for (const char* ddl : {"", "create table t of xmltype", R"(CREATE TABLE "S"."T" OF "SYS"."XMLTYPE" (x))",
                          "create table t of sys.xmltype xmltype store as securefile binary xml"}) {
    SCOPED_TRACE(ddl);
    EXPECT_EQ(outcome_after(ddl, R"(insert into "S"."T" values (XMLType('<a b=''c''/>'));)"),
              "SYS_NC_ROWINFO$=<a b='c'/> ");
    EXPECT_EQ(outcome_after(ddl, R"(insert into "S"."T" values(EMPTY_CLOB()))"), "SYS_NC_ROWINFO$= ");
    EXPECT_EQ(outcome_after(ddl, R"(insert into "S"."T" values (XMLType(:1));)"), "?SYS_NC_ROWINFO$ ");
    EXPECT_EQ(outcome_after(ddl, R"(update "S"."T" a set a."SYS_NC_ROWINFO$" = XMLTYPE('<a/>') )"
                                 R"(where a."SYS_NC_OID$" = RAWTOHEX('0A1B');)"),
              "SYS_NC_OID$=0a1b SYS_NC_ROWINFO$=<a/> ");
    EXPECT_EQ(outcome_after(ddl, R"(delete from "S"."T" a where a."SYS_NC_OID$" = HEXTORAW('0a1b');)"),
              "SYS_NC_OID$=0a1b ");
  }
}

TEST(StandIn, NoOtherInsertGoesWithoutAColumnList) {
  EXPECT_EQ(outcome_after("create table t (doc xmltype)", R"(insert into "S"."T" values (XMLType('<a/>'));)"),
            "error: a column list, since the dictionary does not have this as an XMLType table");
  EXPECT_EQ(outcome_after("", R"(insert into "S"."T" values ('7');)"),
            "error: a column name in double quotes");
  EXPECT_EQ(outcome_after("", R"(insert into "S"."T" values (EMPTY_CLOB(),'7');)"),
            "error: no more values than listed columns");
}

}  // namespace
}  // namespace redoflow
