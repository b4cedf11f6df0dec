#include "grammar/quote_repair.hpp"

#include <gtest/gtest.h>

namespace redoflow::grammar {
namespace {

TEST(QuoteRepair, DoublesQuotesOnlyWhereOneReadingFits) {
  const std::string insert = R"(insert into "T"("A","B") values )";
  const std::string update = R"(update "T" set "A" = )";
  const struct {
    std::string sql;
    std::string want;  // Empty when it must be refused.
  } cases[] = {
      {insert + "('o'er',NULL);", insert + "('o''er',NULL);"},
      {insert + "('ends',''quoted'')", insert + "('ends','''quoted''')"},
      {insert + "('it''s o'k',TO_DATE('1', 'DD'))", insert + "('it''s o''k',TO_DATE('1', 'DD'))"},
      {insert + "('a', b','c')", insert + "('a'', b','c')"},
      {insert + "('o'er','the','hill')", ""},
      {insert + "('cut short','x", ""},
      {insert + "('1','2'); " + insert + "('3','4');", ""},
      {update + R"('o'er', "B" = 'x''y' where "A" = 'd'or';)",
       update + R"('o''er', "B" = 'x''y' where "A" = 'd''or';)"},
      {update + R"('five'' where ROWID = 'r';)", update + R"('five''' where ROWID = 'r';)"},
      {update + R"('1' where "A" = '1' or "B" = '2';)", ""},
      {update + R"('it's', "B" = 'a'', "C" = ''b' where "K" = '1';)", ""},
      {update + R"('fine';)", ""},
  };
  for (const auto& each : cases) EXPECT_EQ(repair_quotes(each.sql).value_or(""), each.want) << each.sql;
}

TEST(QuoteRepair, RepairsOneValueAmongHundreds) {
  std::string names = R"("C")";
  std::string values;
  for (int i = 0; i < 999; ++i) {
    names += R"(,"C")";
    values += i % 10 == 0 ? ",TO_DATE('1', 'DD')" : i % 3 == 0 ? ",'a, b'" : ",'7'";
  }
  const std::string head = R"(insert into "T"()" + names + ") values (";
  EXPECT_EQ(repair_quotes(head + "'o'er'" + values + ");"), head + "'o''er'" + values + ");");
}

}  // namespace
}  // namespace redoflow::grammar
