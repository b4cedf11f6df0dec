#include "redoflow/dictionary.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

namespace redoflow {
namespace {

// A table whose only column is named `label`, to tell definitions apart.
table labelled(table_name name, std::string label, std::vector<std::uint64_t> object_ids = {}) {
  table made{std::move(name), {make_column(std::move(label), "DATE")}};
  made.object_ids = std::move(object_ids);
  return made;
}

std::string label(const std::shared_ptr<const table>& found) {
  return found ? found->columns[0].name : "none";
}

TEST(MakeColumn, ReadsEverySpellingOfDataType) {
  using type = column_type;
  const struct {
    std::string_view spelling, name;
    type read_as;
    std::optional<int> precision, scale;
  } cases[] = {
      {"NUMBER", "NUMBER", type::number},
      {"number(9, 2)", "NUMBER", type::number, 9, 2},
      {"NUMBER(9)", "NUMBER", type::number, 9, 0},
      {"FLOAT", "FLOAT", type::number},
      {"FLOAT(63)", "FLOAT", type::number, 63},
      {"BINARY_FLOAT", "BINARY_FLOAT", type::binary_float},
      {"BINARY_DOUBLE", "BINARY_DOUBLE", type::binary_double},
      {" Varchar2(30) ", "VARCHAR2", type::text},
      {"CHAR", "CHAR", type::text},
      {"LONG", "LONG", type::text},
      {"NCHAR", "NCHAR", type::national_text},
      {"NVARCHAR2", "NVARCHAR2", type::national_text},
      {"ROWID", "ROWID", type::row_id},
      {"UROWID", "UROWID", type::row_id},
      {"CLOB", "CLOB", type::clob},
      {"NCLOB", "NCLOB", type::nclob},
      {"XMLTYPE", "XMLTYPE", type::xml},
      {"SYS.XMLTYPE", "XMLTYPE", type::xml},
      {"RAW", "RAW", type::raw},
      {"long  raw", "LONG RAW", type::raw},
      {"BLOB", "BLOB", type::blob},
      {"JSON", "JSON", type::json},
      {"BOOLEAN", "BOOLEAN", type::boolean},
      {"DATE", "DATE", type::date},
      {"TIMESTAMP(0)", "TIMESTAMP", type::timestamp, {}, 0},
      {"TIMESTAMP(9) WITH TIME ZONE", "TIMESTAMP WITH TIME ZONE", type::timestamp_with_zone, {}, 9},
      {"TIMESTAMP(6) WITH LOCAL TIME ZONE",
       "TIMESTAMP WITH LOCAL TIME ZONE",
       type::timestamp_with_local_zone,
       {},
       6},
      {"INTERVAL YEAR(4) TO MONTH", "INTERVAL YEAR TO MONTH", type::interval_year_to_month, 4, 0},
      {"INTERVAL DAY(3) TO SECOND(2)", "INTERVAL DAY TO SECOND", type::interval_day_to_second, 3, 2},
      {"BFILE", "BFILE", type::unknown},
      {"SDO_GEOMETRY", "SDO_GEOMETRY", type::unknown},
      {"Postal address", "Postal address", type::unknown},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.spelling);
    const column got = make_column("A", c.spelling);
    EXPECT_EQ(got.name, "A");
    EXPECT_EQ(got.type_name, c.name);
    EXPECT_EQ(got.type, c.read_as);
    EXPECT_EQ(got.precision, c.precision);
    EXPECT_EQ(got.scale, c.scale);
  }
}

TEST(Dictionary, FindsTheMostSpecificDefinition) {
  dictionary tables;
  EXPECT_EQ(label(tables.find({"X", "S", "T"})), "none");
  tables.put(labelled({"", "", "T"}, "anywhere"));
  tables.put(labelled({"X", "", "T"}, "in X"));
  tables.put(labelled({"", "S", "T"}, "of S"));
  tables.put(labelled({"Y", "S", "T"}, "exact"));
  EXPECT_EQ(label(tables.find({"Y", "S", "T"})), "exact");
  EXPECT_EQ(label(tables.find({"X", "S", "T"})), "of S");
  EXPECT_EQ(label(tables.find({"X", "R", "T"})), "in X");
  EXPECT_EQ(label(tables.find({"Y", "R", "T"})), "anywhere");
  EXPECT_EQ(label(tables.find({"Y", "S", "t"})), "none");
}

TEST(Dictionary, CompletesAPartialNameOnlyWhenThereIsOneWay) {
  dictionary tables;
  tables.put(labelled({"X", "S", "T"}, "first"));
  EXPECT_EQ(label(tables.find({"", "", "T"})), "first");
  EXPECT_EQ(label(tables.find({"Y", "", "T"})), "none");
  EXPECT_EQ(label(tables.find({"", "R", "T"})), "none");
  tables.put(labelled({"Y", "R", "T"}, "second"));
  EXPECT_EQ(label(tables.find({"", "", "T"})), "none");
  EXPECT_EQ(label(tables.find({"", "S", "T"})), "first");
  EXPECT_EQ(label(tables.find({"Y", "", "T"})), "second");
  tables.put(labelled({"", "S", "T"}, "shared"));
  EXPECT_EQ(label(tables.find({"X", "", "T"})), "first");
  EXPECT_EQ(label(tables.find({"Y", "", "T"})), "none");
}

TEST(Dictionary, EraseHidesASharedDefinitionFromThatNameOnly) {
  dictionary tables;
  tables.put(labelled({"", "", "T"}, "shared"));
  tables.put(labelled({"", "S", "T"}, "own"));
  tables.erase({"X", "S", "T"});
  EXPECT_EQ(label(tables.find({"X", "S", "T"})), "none");
  EXPECT_EQ(label(tables.find({"Y", "S", "T"})), "own");
  tables.erase({"", "S", "T"});
  EXPECT_EQ(label(tables.find({"Y", "S", "T"})), "none");
  EXPECT_EQ(label(tables.find({"Y", "R", "T"})), "shared");
  tables.put(labelled({"X", "S", "T"}, "again"));
  EXPECT_EQ(label(tables.find({"X", "S", "T"})), "again");
}

TEST(Dictionary, FindsObjectsAsEachContainerSeesThem) {
  dictionary tables;
  tables.put(labelled({"", "S", "T"}, "shared", {7, 8}));
  tables.put(labelled({"X", "S", "T"}, "changed", {7}));
  tables.put(labelled({"X", "S", "U"}, "only in X", {9}));
  tables.erase({"Z", "S", "T"});
  EXPECT_EQ(label(tables.find_object("X", 7)), "changed");
  EXPECT_EQ(label(tables.find_object("X", 8)), "none");
  EXPECT_EQ(label(tables.find_object("Y", 8)), "shared");
  EXPECT_EQ(label(tables.find_object("", 7)), "shared");
  EXPECT_EQ(label(tables.find_object("Z", 7)), "none");
  EXPECT_EQ(label(tables.find_object("", 9)), "only in X");
  EXPECT_EQ(label(tables.find_object("Y", 9)), "none");
  tables.put(labelled({"Y", "S", "V"}, "only in Y", {9}));
  EXPECT_EQ(label(tables.find_object("", 9)), "none");
}

TEST(Dictionary, TheRevisionChangesWithWhatAConsumerSees) {
  const struct {
    const char* name;
    std::function<void(table&)> change;
    bool is_new;
  } cases[] = {
      {"nothing", [](table&) {}, false},
      {"container", [](table& t) { t.name.pdb = "X"; }, false},
      {"position", [](table& t) { t.columns[0].stored_position = 3; }, false},
      {"key's name", [](table& t) { t.key_constraint = "K"; }, false},
      {"virtual column", [](table& t) { t.columns.emplace_back().is_virtual = true; }, false},
      {"table's name", [](table& t) { t.name.name = "U"; }, true},
      {"column's name", [](table& t) { t.columns[0].name = "B"; }, true},
      {"new column", [](table& t) { t.columns.emplace_back(); }, true},
      {"unused", [](table& t) { t.columns[0].unused = true; }, true},
      {"scale", [](table& t) { t.columns[0].scale = 1; }, true},
      {"nullable", [](table& t) { t.columns[0].nullable = false; }, true},
      {"key", [](table& t) { t.key = {"A"}; }, true},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    dictionary tables;
    table definition = labelled({"", "S", "T"}, "A");
    tables.put(definition);
    const std::uint64_t before = tables.find(definition.name)->revision;
    c.change(definition);
    tables.put(definition);
    EXPECT_EQ(tables.find(definition.name)->revision != before, c.is_new);
  }
}

TEST(Dictionary, SnapshotsOfALargeOneStayAsTheyWere) {
  constexpr unsigned count = 20'000;
  std::mt19937 random(3);
  dictionary tables;
  std::map<unsigned, std::shared_ptr<const table>> model;
  std::vector<std::pair<dictionary, decltype(model)>> snapshots;
  const auto name_of = [](unsigned n) {
    return table_name{"", std::to_string(n / 10), std::to_string(n % 10)};
  };
  for (unsigned step = 0; step < 2 * count; ++step) {
    const unsigned n = step < count ? step : random() % count;
    if (step >= count && step % 3 == 0) {
      tables.erase(name_of(n));
      model[n] = nullptr;
    } else {
      tables.put(labelled(name_of(n), std::to_string(step), {n}));
      model[n] = tables.find(name_of(n));
      ASSERT_EQ(label(model[n]), std::to_string(step));
    }
    if (step % 9999 == 0) snapshots.emplace_back(tables, model);
  }
  for (auto& [snapshot, want] : snapshots) {
    for (unsigned n = 0; n < count; n += 7) {
      ASSERT_EQ(snapshot.find({"X", name_of(n).schema, name_of(n).name}), want[n]);
      ASSERT_EQ(snapshot.find_object("X", n), want[n]);
    }
  }
}

}  // namespace
}  // namespace redoflow
