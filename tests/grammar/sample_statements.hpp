// Every form of the DML dialect, and a seeded way to damage them.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace redoflow::testing {

inline std::vector<std::string> sample_statements() {
  const std::string date = "TO_DATE('2031-07-09 18:05:42', 'YYYY-MM-DD HH24:MI:SS')";
  const std::string stamp = "TO_TIMESTAMP('2031-07-09 18:05:42.25')";
  const std::string long_text = "'" + std::string(63, 'x') + "''" + std::string(200, 'y') + "'";
  const std::string long_name = "\"A_NAME_THAT_IS_LONGER_THAN_ONE_VECTOR\"";
  return {
      R"(insert into "S"."T"("N","V","D","TS") values ('71','figs',)" + date + "," + stamp + ");",
      R"(insert into "S"."T"("N","V","D","TS") values (NULL,)" + long_text + ",NULL,NULL)",
      R"(insert into "S"."T"("V",)" + long_name + R"(,"N") values ('','it''s',-.5);)",
      R"(update "S"."T" set "V" = 'a'', "N" = ''b', "N" = NULL, "D" = )" + date +
          R"( where "N" = '1.5' and "V" = )" + long_text + R"( and "D" IS NULL and "TS" = )" + stamp +
          " and ROWID = 'AAAW1bAAFAAAAJ+AAC';",
      R"(update "S"."T" a set a."V" = 'x' || UNISTR('\00F8')  where a."N" = 12 and a."G" = Unsupported Type and a."V" = '"')",
      R"(delete from "S"."T" where "N" = '007' and "V" = ' and ' and "D" = )" + date +
          R"( and "R" = HEXTORAW('0aFF');)",
      ("insert into \"S\".\"T\"\n values\n  \"N\" = 1.5E+3,\n  \"V\" IS NULL,\n  \"TS\" = TIMESTAMP ' "
       "2031-07-09 18:05:42';"),
      R"(insert into "S"."T"("G","I","J","X") values ("M"."P"(1,'a)',Q(2)),INTERVAL '+04-07' YEAR(2) TO MONTH,/* JSON */ EMPTY_BLOB(),XMLType('<a/>'));)",
      R"(update "S"."T" set "COL 1" = HEXTORAW('c148') where "COL 3" = HEXTORAW('7883070913062b') and "COL 2" IS NULL;)",
      R"(update "S"."T" set "Z" = TO_TIMESTAMP_TZ('09-JUL-31 06.05.42.25 PM +05:30'), "K" = TO_DSINTERVAL('-012 06:30:15.50');)",
      R"(select * from "S"."T" where ROWID = 'AAAW1bAAFAAAAJ+AAC' for update;)",
      R"(select "V" into loc_c from "S"."T" where "N" = '5' for update)",
  };
}

inline std::string damaged(std::string text, std::mt19937& random) {
  static const std::vector<std::string> pieces = {
      "'",  "''",    "\"", ",", ")", "(", " and ", " where ", ";",  "NULL",
      "a.", " || '", "-",  ".", "0", "9", " ",     ", ",      "\\", std::string(1, '\0')};
  for (unsigned edits = random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    switch (random() % 8) {
      case 0: text.resize(at); break;
      case 1:
      case 2: text.erase(at, 1 + random() % 4); break;
      case 3: text.insert(at, text.substr(random() % (text.size() + 1), 24)); break;
      case 4: text.replace(at, 1, pieces[random() % pieces.size()]); break;
      default: text.insert(at, pieces[random() % pieces.size()]);
    }
  }
  return text;
}

}  // namespace redoflow::testing
