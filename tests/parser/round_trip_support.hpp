// Puts one spelled value into statements and checks what the public parser makes of it.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>

#include "redoflow/parser.hpp"
#include "tests/seeded_values.hpp"

namespace redoflow::testing {

struct spelled_value {
  std::string type;
  std::string sql;
  value_kind kind = value_kind::null;
  std::optional<std::string> text;  // Nothing where the canonical text is not specified.
  std::function<void(const field&)> check_parts;
  bool stored = false;
  parser_options options;
};

// Remembers its named choices, so that a test can show that each one came up.
class spelling_dice : public dice {
 public:
  struct coverage {
    std::set<std::string> offered;
    std::set<std::string> taken;
  };

  spelling_dice(std::uint64_t seed, coverage& seen) : dice(seed), seen_(seen) {}

  std::string choose(std::initializer_list<const char*> names) {
    seen_.offered.insert(names.begin(), names.end());
    return *seen_.taken.insert(pick(names)).first;
  }

  bool maybe(const char* name) { return choose({name, "-", "-"}) == name; }

 private:
  coverage& seen_;
};

inline std::string big_endian_hex(std::uint64_t value, int bytes) {
  return fmt::format("{:016x}", value).substr(16 - 2 * bytes);
}

inline void store(spelled_value& value, const std::string& hex) {
  value.sql = "HEXTORAW('" + hex + "')";
  value.stored = true;
}

inline void expect_round_trip(const spelled_value& value) {
  table crate;
  crate.name = {"", "PORT", "CRATE"};
  crate.columns = {make_column("V", value.type), make_column("W", value.type)};
  crate.columns[0].stored_position = 1;
  crate.columns[1].stored_position = 2;
  dictionary tables;
  tables.put(crate);
  parser reader(value.options, tables);

  for (const char* shape : {R"(insert into "PORT"."CRATE"("{0}","{1}") values ({2},{2});)",
                            R"(update "PORT"."CRATE" set "{0}" = {2}, "{1}" = {2} where "{0}" = {2})",
                            R"(delete from "PORT"."CRATE" where "{0}" = {2} and "{1}" = {2};)"}) {
    const std::string sql = fmt::format(fmt::runtime(shape), value.stored ? "COL 1" : "V",
                                        value.stored ? "COL 2" : "W", value.sql);
    // The second time, the parser knows the table and takes its fast rules.
    for (const int pass : {1, 2}) {
      SCOPED_TRACE(fmt::format("{}, pass {}: {}", value.type, pass, sql));
      record out;
      const auto failure = reader.parse(sql, out);
      ASSERT_FALSE(failure) << "expected " << failure->expected << " at " << failure->offset_bytes;
      ASSERT_EQ(out.before.size() + out.after.size(), out.op == operation::update ? 3U : 2U);
      for (const auto image : {out.before, out.after}) {
        for (const field& found : image) {
          ASSERT_EQ(out.column_of(found).name, &found == image.data() ? "V" : "W");
          ASSERT_EQ(found.kind, value.kind);
          if (value.text) {
            ASSERT_EQ(found.text(), *value.text);
          }
          if (value.check_parts) value.check_parts(found);
          if (::testing::Test::HasFailure()) return;
        }
      }
    }
  }
}

inline void expect_round_trips(spelled_value (*make)(spelling_dice&)) {
  spelling_dice::coverage seen;
  for (std::uint64_t seed = 1; seed <= 2000; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    spelling_dice random(seed, seen);
    expect_round_trip(make(random));
    if (::testing::Test::HasFailure()) return;
  }
  EXPECT_EQ(seen.taken, seen.offered);
}

}  // namespace redoflow::testing
