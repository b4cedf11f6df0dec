#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "bench/workload/database.hpp"
#include "bench/workload/dump.hpp"

namespace redoflow::workload {
namespace {

std::string dump_text(const spec& workload, const dump_options& options) {
  std::ostringstream out;
  write_dump(workload, options, out);
  return out.str();
}

std::uint64_t fnv1a(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

enum csv_column { scn, xid = 2, code, row_id = 6, csf = 8, rollback, sql };

std::vector<std::vector<std::string>> read_csv(std::string_view text) {
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> row(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quoted && text.substr(i, 2) == "\"\"") {
      row.back() += text[i++];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      row.emplace_back();
    } else if (!quoted && text[i] == '\n') {
      rows.push_back(std::exchange(row, std::vector<std::string>(1)));
    } else {
      row.back() += text[i];
    }
  }
  rows.erase(rows.begin());
  return rows;
}

// Published figures name a workload and a seed, so the bytes behind those must not drift.
TEST(Workload, GivesTheSameBytesOnEveryPlatform) {
  const std::pair<const char*, std::uint64_t> cases[] = {{"narrow", 3207797447428407914U},
                                                         {"wide", 9569008637677688265U},
                                                         {"text", 4602144528458992893U},
                                                         {"mixed", 8035845586913301820U}};
  for (const auto& [name, hash] : cases) {
    EXPECT_EQ(fnv1a(dump_text(named_spec(name), {.changes = 200})), hash) << name;
  }
  spec other = named_spec("narrow");
  other.seed = 2;
  EXPECT_NE(fnv1a(dump_text(other, {.changes = 200})), cases[0].second);
}

TEST(Workload, SpellsStatementsAsLogMinerDoes) {
  const table crate{"PORT", "CRATE", {{.name = "NO"}, {.name = "LABEL"}, {.name = "SEEN"}}};
  const value number{0, value_kind::number, "-.5"};
  const value label{1, value_kind::text, "O'Hara"};
  const value seen{2, value_kind::timestamp, "TO_TIMESTAMP('2031-07-09 18:05:42.250')"};
  const value null{2, value_kind::null};
  struct {
    statement change;
    bool row_id_terms;
    const char* want;
  } cases[] = {
      {{operation::insert, &crate, false, "R", {number, label, null}, {}},
       true,
       R"(insert into "PORT"."CRATE"("NO","LABEL","SEEN") values ('-.5','O''Hara',NULL);)"},
      {{operation::update, &crate, false, "R", {label, null}, {number, null}},
       true,
       R"(update "PORT"."CRATE" set "LABEL" = 'O''Hara', "SEEN" = NULL)"
       R"( where "NO" = '-.5' and "SEEN" IS NULL and ROWID = 'R';)"},
      {{operation::remove, &crate, false, "R", {}, {seen}},
       false,
       R"(delete from "PORT"."CRATE" where "SEEN" = TO_TIMESTAMP('2031-07-09 18:05:42.250');)"},
      {{operation::remove, &crate, true, "R", {}, {}},
       false,
       R"(delete from "PORT"."CRATE" where ROWID = 'R';)"},
  };
  for (auto& each : cases) {
    spell(each.change, each.row_id_terms);
    EXPECT_EQ(each.change.sql, each.want);
  }
}

TEST(Workload, WideHasTheStatedShares) {
  database source(named_spec("wide"));
  for (const column& each : source.tables().at(0).columns) {
    EXPECT_TRUE(each.name.size() >= 8 && each.name.size() <= 24) << each.name;
  }
  std::map<operation, double> operations;
  std::map<value_kind, double> kinds;
  double quoted = 0;
  constexpr int count = 1000;
  for (int i = 0; i < count; ++i) {
    const statement& change = source.next();
    operations[change.op] += 1.0 / count;
    const auto& logged = change.op == operation::insert ? change.new_values : change.old_values;
    ASSERT_EQ(logged.size(), 500);
    if (change.op == operation::update) {
      ASSERT_TRUE(!change.new_values.empty() && change.new_values.size() <= 50);
    }
    for (const value& item : logged) {
      kinds[item.kind] += 1.0 / (count * 500);
      if (item.kind != value_kind::text) continue;
      ASSERT_TRUE(item.plain.size() >= 5 && item.plain.size() <= 40) << item.plain;
      if (item.plain.find('\'') != std::string::npos) quoted += 1.0 / (count * 500);
    }
  }
  EXPECT_NEAR(operations[operation::insert], 0.50, 0.04);
  EXPECT_NEAR(operations[operation::update], 0.35, 0.04);
  EXPECT_NEAR(kinds[value_kind::number], 0.40, 0.01);
  EXPECT_NEAR(kinds[value_kind::text], 0.35, 0.01);
  EXPECT_NEAR(kinds[value_kind::date] + kinds[value_kind::timestamp], 0.10, 0.01);
  EXPECT_NEAR(kinds[value_kind::null], 0.15, 0.01);
  EXPECT_NEAR(quoted / kinds[value_kind::text], 0.01, 0.003);
}

TEST(Workload, NumbersHaveNoSpareZero) {
  const value_maker maker(named_spec("narrow"));
  const column price{.precision = 4, .scale = 2};
  std::set<std::string> shapes;
  value item;
  for (std::uint64_t value_code = 1; value_code < 2000; ++value_code) {
    maker.make(price, value_code, item);
    EXPECT_EQ(std::stod(item.plain), std::stod(item.typed));
    EXPECT_TRUE(!item.typed.starts_with('.') && !item.typed.starts_with("-."));
    if (item.plain == "0") continue;
    EXPECT_FALSE(item.plain.starts_with('0') || item.plain.starts_with("-0")) << item.plain;
    EXPECT_FALSE(item.plain.find('.') != std::string::npos && item.plain.ends_with('0')) << item.plain;
    for (char& character : item.plain) character = character >= '0' ? '9' : character;
    shapes.insert(item.plain);
  }
  EXPECT_EQ(shapes.size(), 16);  // Two signs, and 0 to 2 digits on each side but not none at all.
}

TEST(Workload, TextHasTwentyLongStrings) {
  spec inserts = named_spec("text");
  inserts.mix = parse_mix("1,0,0");
  database source(inserts);
  for (int i = 0; i < 100; ++i) {
    const statement& change = source.next();
    ASSERT_EQ(change.new_values.size(), 20);
    for (const value& item : change.new_values) {
      EXPECT_TRUE(item.plain.size() >= 200 && item.plain.size() <= 2000) << item.plain.size();
    }
  }
}

TEST(Workload, MixedVariesTablesAndSubsets) {
  database source(named_spec("mixed"));
  std::set<std::size_t> widths;
  std::set<const table*> met;
  int partial = 0;
  int non_ascii = 0;
  for (int i = 0; i < 2000; ++i) {
    const statement& change = source.next();
    met.insert(change.target);
    widths.insert(change.target->columns.size());
    if (std::max(change.new_values.size(), change.old_values.size()) < change.target->columns.size())
      ++partial;
    if (change.sql.find('\xd0') != std::string::npos) ++non_ascii;
  }
  EXPECT_EQ(met.size(), 200);
  EXPECT_GT(widths.size(), 50);
  EXPECT_GT(partial, 1000);
  EXPECT_GT(non_ascii, 500);
}

TEST(Dump, CutsLongStatementsBetweenCharacters) {
  spec workload = named_spec("text");
  workload.non_ascii = true;
  std::vector<std::string> want;
  const auto keep = [&](const statement& change) { want.push_back(change.sql); };
  std::vector<std::string> got(1);
  int moved_cuts = 0;
  for (const auto& row : read_csv(dump_text(workload, {.changes = 50, .on_statement = keep}))) {
    if (std::stoi(row[code]) > 3) continue;
    ASSERT_LE(row[sql].size(), 4000);
    ASSERT_NE(row[sql][0] & 0xc0, 0x80);
    got.back() += row[sql];
    if (row[csf] == "0") got.emplace_back();
    if (row[csf] == "1") {
      ASSERT_GT(row[sql].size(), 3996);
      moved_cuts += row[sql].size() < 4000 ? 1 : 0;
    }
  }
  got.pop_back();
  EXPECT_EQ(got, want);
  EXPECT_GT(moved_cuts, 0);
}

TEST(Dump, InterleavesUndoesAndEndsEveryTransaction) {
  std::ostringstream out;
  const dump_summary summary = write_dump(named_spec("narrow"), {.changes = 5000}, out);
  std::map<std::string, std::vector<std::string>> open;  // The ROWIDs of each one's live changes.
  std::set<std::string> undoing;
  std::size_t most_open = 0, committed = 0, rollbacks = 0, savepoints = 0;
  std::uint64_t last_scn = 0;
  const auto rows = read_csv(out.str());
  for (const auto& row : rows) {
    ASSERT_GE(std::stoull(row[scn]), last_scn);
    last_scn = std::stoull(row[scn]);
    ASSERT_EQ(open.contains(row[xid]), row[code] != "6");
    std::vector<std::string>& live = open[row[xid]];
    most_open = std::max(most_open, open.size());
    if (row[code] == "7") {
      committed += live.size();
      savepoints += undoing.count(row[xid]);
      open.erase(row[xid]);
    } else if (row[code] == "36") {
      EXPECT_TRUE(live.empty());
      ++rollbacks;
      open.erase(row[xid]);
    } else if (row[rollback] == "1") {
      ASSERT_TRUE(!live.empty() && live.back() == row[row_id]);
      live.pop_back();
      undoing.insert(row[xid]);
    } else if (row[code] != "6") {
      live.push_back(row[row_id]);
    }
  }
  EXPECT_TRUE(open.empty());
  EXPECT_GT(most_open, 4);
  EXPECT_GT(rollbacks, 0);
  EXPECT_GT(savepoints, 0);
  EXPECT_EQ(summary.changes, 5000);
  EXPECT_EQ(summary.committed_changes, committed);
  EXPECT_EQ(summary.rows, rows.size());
  EXPECT_EQ(summary.bytes, out.str().size());
}

TEST(Dump, AWhereClauseHoldsWhatTheRowLastHeld) {
  std::map<std::string, std::map<int, std::string>> rows;
  int compared = 0;
  const auto follow = [&](const statement& change) {
    auto& row = rows[change.row_id];
    for (const value& item : change.old_values) {
      const auto known = row.try_emplace(item.column, item.plain);
      compared += known.second ? 0 : 1;
      ASSERT_EQ(known.first->second, item.plain);
    }
    for (const value& item : change.new_values) row[item.column] = item.plain;
  };
  dump_text(named_spec("narrow"), {.changes = 5000, .on_statement = follow});
  EXPECT_GT(compared, 10000);
}

TEST(Dump, StopsNearTheSizeAndReportsAFailedStream) {
  const std::string text = dump_text(named_spec("narrow"), {.format = dump_format::jsonl, .bytes = 100'000});
  EXPECT_NEAR(text.size(), 103'000, 3000);
  EXPECT_TRUE(text.starts_with(R"({"SCN":42)") && text.ends_with("\"commit;\"}\n"));
  std::ostream broken(nullptr);
  EXPECT_THROW(write_dump(named_spec("narrow"), {}, broken), std::runtime_error);
}

TEST(Dump, ATableMayHaveOneColumn) {
  for (const std::string& name : spec_names()) {
    spec workload = named_spec(name);
    workload.columns = 1;
    std::ostringstream out;
    EXPECT_EQ(write_dump(workload, {.changes = 300}, out).changes, 300);
  }
}

TEST(Dictionary, ListsEveryColumn) {
  std::ostringstream out;
  const column key{.name = "NO", .data_type = "NUMBER", .precision = 9, .scale = 0, .is_key = true};
  write_dictionary({{"PORT", "CRATE", {key, {.name = "SEEN", .data_type = "DATE"}}}}, out);
  const std::vector<std::vector<std::string>> want = {
      {"PORT", "CRATE", "NO", "NUMBER", "9", "0", "N", "1", "1", "1"},
      {"PORT", "CRATE", "SEEN", "DATE", "", "", "Y", "2", "2", ""}};
  EXPECT_EQ(read_csv(out.str()), want);
}

TEST(Spec, RefusesWhatItCannotMake) {
  EXPECT_EQ(parse_size("2G"), 2ULL << 30);
  EXPECT_EQ(parse_size("64kb"), 65536);
  for (const char* size : {"", "0", "-1", "1.5G", "G", "2X", "99999999999T"}) {
    EXPECT_THROW(parse_size(size), std::invalid_argument) << size;
  }
  for (const char* mix : {"", "1,2", "0,0,0", "1,-2,3", "1,2,3,4"}) {
    EXPECT_THROW(parse_mix(mix), std::invalid_argument) << mix;
  }
  EXPECT_THROW(named_spec("tall"), std::invalid_argument);
  EXPECT_THROW(make_tables({.columns = 0}), std::invalid_argument);
  EXPECT_THROW(make_tables({.tables = 0}), std::invalid_argument);
}

}  // namespace
}  // namespace redoflow::workload
