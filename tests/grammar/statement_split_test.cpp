#include "grammar/statement_split.hpp"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace redoflow::grammar {
namespace {

using texts = std::vector<std::string>;

// The statements of `text` when it arrives `piece` bytes at a time. An unclosed one is marked with a '!'.
texts split(std::string_view text, std::size_t piece) {
  texts found;
  std::size_t done = 0;
  for (std::size_t arrived = 0;; arrived += piece) {
    const bool at_end = arrived >= text.size();
    for (;;) {
      // A copy of the exact size, so that a sanitizer sees a read past the end.
      const std::string_view part = text.substr(done, arrived - done);
      const std::vector<char> bytes(part.begin(), part.end());
      const std::optional<statement_extent> got = first_statement({bytes.data(), bytes.size()}, at_end);
      if (!got) break;
      if (got->begin >= got->end || got->end > got->next || got->next > part.size()) return {"bad extent"};
      found.emplace_back(got->unclosed ? "!" : "").append(part.substr(got->begin, got->end - got->begin));
      done += got->next;
    }
    if (at_end) return found;
  }
}

texts split(std::string_view text) { return split(text, text.size() + 1); }

// In a case's text, the statements to be found stand between « and ».
void check(std::string_view marked) {
  constexpr std::string_view opener = "«";
  constexpr std::string_view closer = "»";
  SCOPED_TRACE(marked);
  std::string text;
  texts want;
  for (std::size_t at; (at = marked.find(opener)) != std::string_view::npos;) {
    const std::size_t begin = at + opener.size();
    const std::size_t end = marked.find(closer, begin);
    const std::string& statement = want.emplace_back(marked.substr(begin, end - begin));
    text.append(marked.substr(0, at)).append(statement, statement.starts_with('!') ? 1 : 0);
    marked.remove_prefix(end + closer.size());
  }
  text += marked;
  for (std::size_t piece = 1; piece <= text.size() + 1; ++piece) {
    ASSERT_EQ(split(text, piece), want) << "in pieces of " << piece;
  }
}

constexpr std::string_view terminated[] = {
    "",
    " \n;;\n/\n-- it's\n/* a; */",
    "«commit;» «rollback;»«set transaction read write;»",
    R"(«insert into "A"."B"("it's;") values ('a";''b');» «delete from "A"."B";»)",
    "«insert into \"A\" values ('x\ninsert into y;\n/\n');»",
    "«insert into \"A\" values (/* JSON; it's */ HEXTORAW('ff'),-1);» -- it's\n«commit;»",
    "/* No SQL_REDO for temporary tables */\n«delete from \"A\";»",
    "«update \"A\" set \"B\" = q'x';» «commit;»",
    "«create table t (a char default q'[it's; ]x]', b char default nQ'!';!');» «commit;»",
    "«create table t (a char default q'§';§');» «commit;»",
    "«create table t (a number -- it's; so\n)»\n/\n«drop table t»\r\n  / \r\n«commit»\n/",
    "«create view v as select a\n/ b from t;»",
    "«what is this;» «and\nthis»\n«commit»",
};

constexpr std::string_view unterminated[] = {
    ("«insert into \"A\" values (1)»\n«update \"A\" set \"B\" = 1»  \r\n«delete from \"A\"»\n"
     "«select * from \"A\" for update»\n«commit»\n«set transaction read write»\n«ROLLBACK»\n"),
    ("«update \"A\".\"B\"\n  set\n    \"C\" = 1\n  where\n    ROWID = 'x'»\n«insert into \"A\"\n values\n "
     "\"B\" = 1»"),
    "«select * from \"A\" for\nupdate»\n«commit»\n«set transaction read write»",
    "«insert into \"A\"(\"B\",»\n«insert into \"A\" values (1);»",
    "«create table t (a number,»\n«create table u (a number);»",
    ("«truncate table t» -- why\n/* so */ «rename t to u»\n«comment on table u is 'a'»\n«grant select on u "
     "to "
     "x»"),
    "«drop table t\npurge»\n«drop index i»\n«update t set a = 1»\n«flashback table t to before drop»",
    "«drop table t»\n«select * from \"A\" for update»",
    ("«delete from \"A\"»\n«XML DOC BEGIN:  select \"B\" from \"A\"»\n«XML_REDO := '<k/>'\n amount: 4»\n"
     "«XML_REDO := NULL»\n«Unsupported»\n«Unsupported»\n«drop table t»\n«Unsupported»"),
    "«update \"A\" set \"B\" =\nUnsupported\nwhere \"C\" =\nUnsupported Type»\n «buf_c := 'a';»",
    "«delete from \"A\"»\n«dbms_lob.trim(loc_c, 1);»",
    ("\n  «CREATE TABLE \"A\".\"B\"\n   (\t\"C\" DATE\n   ) TABLESPACE \"U\"»\n  «CREATE UNIQUE INDEX i ON b "
     "(c)»\n"
     "  «ALTER TABLE \"A\".\"B\" ADD PRIMARY KEY (\"C\")\n  USING INDEX i ENABLE»\n"),
    "«alter table t\ndrop column a\ndrop (b)\ndrop primary key\ndrop index\nset unused (c)»\n«commit»",
    ("«alter table t\nrename to u»\n«alter table u\nrename column a to b»\n«alter table u\ntruncate "
     "partition "
     "p»"),
    "«create global temporary table t (a date) on\ncommit\ndelete rows»",
    "«create table t (\ncomment char,\ncommit date,\nrem char,\nbegin date references u on\ndelete cascade)»",
    "«alter table t add\ncommit date»\n«alter table t drop column\nprompt»",
    "«alter table t add primary key (a) using index (\ncreate index i on t (a))»",
    "«create table t as\nselect * from \"U\"»\n«create view v as select a from t union\nselect * from \"U\"»",
    "«grant\ncreate table,\ndrop any table,\nalter session to x with\ngrant option»\n«create role r»",
};

constexpr std::string_view plsql[] = {
    "«begin\ninsert into t values (1);\ncommit;\nend;»\n/\n«commit;»",
    ("«declare a date; procedure p; procedure p is begin null; end p;\nbegin\nif a then\ndelete from t; end "
     "if;\n"
     "for i in 1 .. case when a then 1 end loop begin null; end; end loop;\n"
     "case a when 1 then if b then null; end if; end case;\nupdate t set a = case b when 1 then 2 "
     "end;\nend;»\n«commit;»"),
    "«<<top>> begin select a end, function as f into x, y from t; a.end := 'end;'; end top;» «commit;»",
    ("«create or replace trigger g after\ninsert or\nupdate of a or\ndelete on t referencing new as n for "
     "each row\n"
     "declare a date;\nbegin\ninsert into u values (:n.end);\nend;»\n«delete from \"A\";»"),
    ("«create trigger g for insert on t compound trigger a date;\nbefore statement is begin null; end before "
     "statement;\n"
     "after each row is begin\ndelete from u; end after each row;\nend g;» «commit;»"),
    "«create trigger g after insert on t call p(1)»\n«insert into \"A\" values (1);»",
    ("«create package p as procedure a; function b return date; end;» «create package e is end;»\n"
     "«CREATE OR REPLACE EDITIONABLE PACKAGE BODY p AS cursor c is select 1 from t;\n"
     "procedure a is begin\ncommit; end;\nbegin\ndelete from t;\nend p;» «commit;»"),
    ("«create type y as object (a date);» «create type body y as member function f return date is begin\n"
     "delete from t; end; end;» «commit;»"),
    "«create function f return date as language java name 'F.f()';» «commit;»",
    "«begin $if a $then null; $end end;» «commit;»",
    "«begin null; end»\n«delete from \"A\"»",
    "«begin\ndelete from t;»\n/\n«commit;»",
};

constexpr std::string_view lob_blocks[] = {
    ("«DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6180); \nBEGIN\n select \"B\" into loc_c from \"A\" for "
     "update;\n"
     "\n buf_c := 'it''s; end;'; \n  dbms_lob.write(loc_c, 11, 1, buf_c);\nEND;»\n«commit;»"),
    ("«DECLARE \n loc_c CLOB; \nBEGIN\n select \"B\" into loc_c from \"A\" for update;\n\n "
     "dbms_lob.trim(loc_c, 1);»\n"
     "«DECLARE \n loc_b BLOB; \nBEGIN\n select \"B\" into loc_b from \"A\" for update;»\n«insert into \"A\" "
     "values (1);»"),
    "«DECLARE \n loc_c CLOB; \nBEGIN\n select \"B\" into loc_c from \"A\" for update;»\n«insrt into \"A\";»",
    ("«DECLARE\n TempLob CLOB;\n buf_c VARCHAR2(9);\nBEGIN\n Stmt := 'update \"A\" set \"B\" = :B;';\n"
     " buf_c := 'the pilot's log'; \n DBMS_LOB.WriteAppend(TempLob, LENGTH(buf_c), buf_c);» \n«commit;»"),
};

constexpr std::string_view tool_commands[] = {
    "SET DEFINE OFF\nPROMPT the warden's; tables\nrem it's\nSPOOL a.log\n@more.sql\n«drop table t;»\nexit",
    "set echo on; «drop table t;»",
    "SQL> «flashback table t to before drop;»\nSQL> «select * from \"T\" for update;»\nSQL> «commit;»",
    "SQL> «drop table t;»\nSQL> SQL> «delete from \"T\";»\nSQL> exit",
    ("SQL> select dbms_metadata.get_ddl('TABLE', 'T') from "
     "dual;\n\nDBMS_METADATA.GET_DDL('TABLE','T\n------\n\n"
     "  «CREATE TABLE t (a date)»\n\nDBMS_METADATA.GET_DDL('TABLE','T\n------\n  «CREATE TABLE u (a "
     "date)»\n\nSQL> it's"),
    "«create table t (a date)»\nprompt it's done\n«drop table t»\nset feedback on\n",
    "«select\ndbms_metadata.get_ddl('A', 'B')\nfrom dual;»",
};

constexpr std::string_view unclosed[] = {
    "«commit;» «!insert into \"A\" values ('a);\ncommit;»\n",
    "«!drop table \"a;\ncommit;»",
    "«!comment on table t is q'[a';\ncommit;»",
    "«commit;» «!/* a\ndrop table t;»",
    "«!begin\ndelete from t;\ninsert into \"A\" values (1);»\n",
    "«!begin\ndelete from t;»\n«create table t (a date);»",
};

TEST(StatementSplit, EndsAtATerminator) {
  for (const std::string_view text : terminated) check(text);
}

TEST(StatementSplit, EndsWhereTheNextLineStartsAStatement) {
  for (const std::string_view text : unterminated) check(text);
}

TEST(StatementSplit, KeepsPlsqlWhole) {
  for (const std::string_view text : plsql) check(text);
}

TEST(StatementSplit, EndsLogMinersBlocksWithOrWithoutEnd) {
  for (const std::string_view text : lob_blocks) check(text);
}

TEST(StatementSplit, SkipsSqlPlusLines) {
  for (const std::string_view text : tool_commands) check(text);
}

TEST(StatementSplit, FlagsWhatIsNeverClosed) {
  for (const std::string_view text : unclosed) check(text);
}

TEST(StatementSplit, ASemicolonDecidesAtOnce) {
  for (const std::string_view text :
       {"commit;", "insert into \"A\" values ('a');", "select * from \"A\" for\nupdate;",
        "alter table t\nrename;", "begin null; end;", "create table t (a date)\n;",
        "DECLARE loc_c CLOB; BEGIN dbms_lob.trim(loc_c, 1); END;"}) {
    const std::optional<statement_extent> got = first_statement(text, false);
    ASSERT_TRUE(got.has_value()) << text;
    EXPECT_EQ(got->next, text.size()) << text;
  }
}

TEST(StatementSplit, WaitsWhileMoreTextCouldChangeTheAnswer) {
  for (const std::string_view text :
       {"commit", "commit\n", "commit\n/", "drop table t\ncreate", "begin null;", "';"}) {
    EXPECT_FALSE(first_statement(text, false).has_value()) << text;
  }
}

TEST(StatementSplit, AnyTextSplitsAlikeHoweverItArrives) {
  const std::string_view pieces[] = {
      "\n",
      "\n",
      " ",
      ";",
      "'",
      "\"",
      "/",
      "*",
      "-",
      "(",
      ")",
      "q'[",
      "]'",
      "begin ",
      "end",
      "case ",
      "declare ",
      "loc_c ",
      "is ",
      "for",
      "commit",
      "set ",
      "prompt ",
      "create ",
      "package ",
      "table ",
      "insert into ",
      "update ",
      "SQL>",
      "x",
      "drop ",
      "index ",
      "rename ",
      "to ",
      "TempLob ",
      "buf_c:",
      "DBMS_METADATA.GET_",
  };
  std::mt19937 random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (std::size_t count = random() % 24; count > 0; --count) text += pieces[random() % std::size(pieces)];
    const texts whole = split(text);
    ASSERT_NE(whole, texts{"bad extent"}) << text;
    ASSERT_EQ(split(text, 1), whole) << text;
  }
}

TEST(StatementSplit, TakesLinearTimeOverRepeatedLookAlikes) {
  for (const std::string_view line :
       {"\nupdate", "\nrename", "\n(", " begin", "\n/**/", "\nDBMS_METADATA.GET_"}) {
    std::string text = "alter table t";
    for (int i = 0; i < 100'000; ++i) text += line;
    text += ';';
    EXPECT_EQ(split(text), texts{text}) << line;
  }
}

}  // namespace
}  // namespace redoflow::grammar
