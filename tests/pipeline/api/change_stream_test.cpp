// The public API, and the queue of events under it.
#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

#include "bench/workload/dump.hpp"
#include "bench/workload/tables.hpp"
#include "pipeline/sinks/in_process/event_queue.hpp"
#include "redoflow/pipeline.hpp"
#include "tests/pipeline/run_support.hpp"

namespace redoflow::testing {
namespace {

using lines = std::vector<std::string>;
constexpr auto parse = stream_options::command::parse;

std::string describe(const record& row) {
  std::string text = fmt::format("{} {}", static_cast<int>(row.op), row.table->name.name);
  for (const std::span<const field> image : {row.before, row.after}) {
    text += " |";
    for (const field& value : image) {
      text += fmt::format(" {}={}", row.column_of(value).name,
                          value.kind == value_kind::null          ? "null"
                          : value.kind == value_kind::unavailable ? "?"
                                                                  : value.text());
    }
  }
  for (const std::uint16_t index : row.changed) text += " *" + row.column_of(row.after[index]).name;
  return text;
}

std::string describe(const table* definition) {
  if (definition == nullptr) return " none";
  std::string text;
  for (const column& each : definition->columns) text += " " + each.name;
  return text;
}

std::string describe(const stream_event& event) {
  if (const auto* change = std::get_if<change_event>(&event)) return describe(change->row);
  if (const auto* schema = std::get_if<schema_event>(&event))
    return "schema" + describe(schema->definition.get());
  if (const auto* ddl = std::get_if<ddl_event>(&event))
    return std::string(ddl->kind) + describe(ddl->definition.get());
  if (const auto* begin = std::get_if<begin_event>(&event))
    return fmt::format("begin {:016X}", *begin->at.xid);
  if (const auto* end = std::get_if<commit_event>(&event))
    return fmt::format("commit {}", *end->at.commit_scn);
  return std::holds_alternative<warning_event>(event) ? "warning" : "rejects";
}

lines read_all(stream_options options) {
  change_stream stream(std::move(options));
  lines all;
  while (const stream_event* event = stream.next()) all.push_back(describe(*event));
  return all;
}

stream_options orders() {
  return {.files = {"fixtures/orders/redo.csv"},
          .definitions = read_dictionary({"fixtures/orders/columns.csv"})};
}

std::string generated_dump(const workload::spec& spec, std::uint64_t changes, lines* statements = nullptr) {
  std::ostringstream text;
  workload::dump_options options = {.changes = changes};
  if (statements != nullptr)
    options.on_statement = [&](const auto& each) { statements->push_back(each.sql); };
  workload::write_dump(spec, options, text);
  return text.str();
}

TEST(ChangeStream, GivesCommittedChangesBetweenMarkersWithTheSelectedColumns) {
  stream_options options = orders();
  options.exclude_columns = {"SHOP.ORDERS=CUSTOMER|PLACED_AT"};
  const std::string update =
      "1 ACCOUNTS | ACCOUNT_NO=7 BALANCE=-0.075 | ACCOUNT_NO=7 "
      "BALANCE=123456789012345678901234567890.12345678 *BALANCE";
  EXPECT_EQ(
      read_all(options),
      (lines{"begin 07000400C9080000", "schema ACCOUNT_NO BALANCE", update, "commit 880406",
             "begin 0A001B0034120000", "schema ORDER_NO TOTAL NOTE",
             "0 ORDERS | | ORDER_NO=1001 TOTAL=49.5 NOTE=null",
             "1 ORDERS | ORDER_NO=1001 NOTE=null | ORDER_NO=1001 NOTE=Leave at the back door, Tromsø *NOTE",
             "commit 880413"}));
}

TEST(ChangeStream, GivesAChangesPositionAndThenTheLedger) {
  stream_options options = orders();
  options.tables = {"SHOP.ORDERS"};
  change_stream stream(options);
  const stream_event* event = stream.next();
  while (!describe(*event).ends_with("*NOTE")) event = stream.next();
  const auto& change = std::get<change_event>(*event);
  EXPECT_EQ(fmt::format("{} {} {:016X} {} {} {} {}", *change.at.scn, *change.at.commit_scn, *change.at.xid,
                        *change.seq, change.at.time, change.at.user, change.row.row_id),
            "880410 880413 0A001B0034120000 1 2031-07-09T18:05:43 SHOP AAAR3sAAEAAAACXAAA");
  EXPECT_EQ(change.row.table->definition->key, lines{"ORDER_NO"});
  EXPECT_FALSE(stream.ledger());
  while (stream.next() != nullptr) continue;
  EXPECT_EQ(stream.ledger()->read, 14U);
  EXPECT_EQ(stream.ledger()->emitted, 2U);
}

TEST(ChangeStream, FollowsDdlAndTellsAbsentNullAndUnavailableApart) {
  const std::string update = R"(update "S"."T" set "B" = NULL, "C" = Unsupported Type where "A" = '.5';)";
  EXPECT_EQ(read_all({.mode = parse,
                      .statements = {"create table S.T (A number, B date, V as (A + 1));", update,
                                     "alter table S.T add (D date, C blob);", update, "drop table S.T purge;",
                                     update}}),
            (lines{"create A B", "schema A B", "1 T | A=0.5 | A=0.5 B=null C=? *B *C", "alter A B D C",
                   "schema A B D C", "1 T | A=0.5 | A=0.5 B=null C=? *B *C", "drop none",
                   "1 T | A=.5 | A=.5 B=null C=? *B *C"}));
}

TEST(ChangeStream, KeepsColumnsApartWhenATableIsNamedWithAndWithoutItsSchema) {
  std::string dump;
  for (const char* change : {R"("T\"(\"X\") values ('1'))", R"("S\".\"T\"(\"B\",\"Y\") values ('2','3'))",
                             R"("T\"(\"X\",\"A\") values ('4','5'))"}) {
    dump +=
        fmt::format(R"({{"SEG_OWNER":"S","TABLE_NAME":"T","SQL_REDO":"insert into \{};"}})", change) + "\n";
  }
  const temporary_file rows(dump);
  const temporary_file tables("create table S.T (A varchar2(9), B varchar2(9));");
  lines changes =
      read_all({.mode = parse, .files = {rows.path()}, .definitions = read_dictionary({tables.path()})});
  std::erase_if(changes, [](const std::string& each) { return !each.starts_with("0 "); });
  EXPECT_EQ(changes, (lines{"0 T | | X=1", "0 T | | B=2 Y=3", "0 T | | X=4 A=5"}));
}

TEST(ChangeStream, ThrowsForBadDataAfterWhatCameBeforeUnlessItIsSkipped) {
  stream_options options = {.mode = parse,
                            .statements = {R"(delete from "T";)", R"(delete from "T" where;)"}};
  change_stream stream(options);
  EXPECT_EQ(describe(*stream.next()), "2 T | |");
  EXPECT_THROW(stream.next(), std::runtime_error);
  EXPECT_EQ(stream.next(), nullptr);
  options.skip_errors = true;
  EXPECT_EQ(read_all(options), (lines{"2 T | |", "warning", "rejects"}));
}

TEST(ChangeStream, RefusesBadOptionsAtOnce) {
  const std::string dump = "fixtures/orders/redo.csv";
  const stream_options cases[] = {{},
                                  {.files = {"no such file"}},
                                  {.files = {dump + '\0'}},
                                  {.statements = {"commit;"}},
                                  {.files = {dump}, .exclude_tables = {"("}},
                                  {.mode = parse, .files = {dump}, .assume_committed = true}};
  for (const stream_options& options : cases) EXPECT_THROW(change_stream{options}, std::invalid_argument);
  EXPECT_THROW(read_dictionary({"no such file"}), std::invalid_argument);
  EXPECT_THROW(read_dictionary({dump}), std::runtime_error);
}

TEST(ChangeStream, ThatNobodyReadsHoldsUpNoOtherAndStopsEarly) {
  const temporary_file dump(generated_dump(workload::named_spec("narrow"), 3000));
  const stream_options options = {.mode = parse, .files = lines(100, dump.path())};
  change_stream idle(options);
  ASSERT_NE(idle.next(), nullptr);
  const change_stream never_read(options);
  EXPECT_EQ(read_all(orders()).size(), 9U);
  idle.stop();
  EXPECT_EQ(idle.next(), nullptr);
  EXPECT_LT(idle.ledger()->read, 50 * 3000U);
}

TEST(ChangeStream, StopsWhileItsInputIsQuiet) {
  int ends[2] = {};
  ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);
  const std::string_view text = "delete from \"T\";\n";
  ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  change_stream stream({.mode = parse, .files = {fmt::format("/dev/fd/{}", ends[0])}});
  EXPECT_EQ(describe(*stream.next()), "2 T | |");
  EXPECT_FALSE(stream.wait(std::chrono::milliseconds(20)));
  stream.stop();
  EXPECT_EQ(stream.ledger()->emitted, 1U);
  for (const int end : ends) close(end);
}

struct taken_changes {
  explicit taken_changes(const run_options& options) {
    dump_source input(options);
    event_queue events(options);
    std::thread running([&] {
      EXPECT_FALSE(run(options, input, {events}).failure);
      events.close();
    });
    while (const stream_event* event = events.next()) {
      const auto* change = std::get_if<change_event>(event);
      if (change == nullptr) continue;
      changes.push_back(describe(change->row));
      for (const field& value : change->row.after) indexes.push_back(value.column);
    }
    running.join();
  }

  lines changes;
  std::vector<int> indexes;
};

// Each thread meets a table's columns in an order of its own, when the dictionary lacks them.
TEST(EventQueue, GivesWhatOneParserDoesHoweverTheWorkIsCut) {
  workload::spec spec = workload::named_spec("mixed");
  spec.tables = 5;
  spec.columns = 30;
  lines statements;
  const temporary_file dump(generated_dump(spec, 2000, &statements));
  std::ostringstream columns;
  workload::write_dictionary(workload::make_tables(spec), columns);

  for (const dictionary& tables : {dictionary(), read_dictionary({temporary_file(columns.str()).path()})}) {
    parser alone({}, tables);
    lines expected;
    for (record row; const std::string& sql : statements) {
      ASSERT_FALSE(alone.parse(sql, row));
      expected.push_back(describe(row));
    }
    std::vector<taken_changes> outputs;
    for (const std::size_t index : {0, 1}) {
      run_options options = reading(dump.path(), tables);
      options.mode = run_mode::parse;
      options.threads = index == 0 ? 1 : available_cores();
      if (index == 1) options.block_bytes = 4096;
      outputs.emplace_back(options);
      EXPECT_TRUE(outputs[index].changes == expected);
    }
    EXPECT_TRUE(outputs[0].indexes == outputs[1].indexes);
  }
}

}  // namespace
}  // namespace redoflow::testing
