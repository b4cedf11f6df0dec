#include <gtest/gtest.h>

#include <sstream>

#include "tests/parser/value_support.hpp"

namespace redoflow::value_test {
namespace {

std::string date_in(std::string_view text, std::string_view mask, const char* language = "") {
  return outcome_of("DATE", fmt::format("TO_DATE('{}', '{}')", text, mask), {.date_language = language});
}

std::string timestamp_in(std::string_view text, const char* language = "") {
  return outcome_of("TIMESTAMP", fmt::format("TO_TIMESTAMP('{}')", text), {.date_language = language});
}

TEST(DateLanguage, ReadsEveryMonth) {
  const struct {
    const char* language;
    const char* months;
    std::string_view shared;  // The names that are other months in another language.
  } cases[] = {
      {"SIMPLIFIED CHINESE", "1月 |2月 |3月 |4月 |5月 |6月 |7月 |8月 |9月 |10月|11月|12月"},
      {"TRADITIONAL CHINESE", "一月|二月|三月|四月|五月|六月|七月|八月|九月|十月|十一月|十二月"},
      {"KOREAN", "1월 |2월 |3월 |4월 |5월 |6월 |7월 |8월 |9월 |10월|11월|12월"},
      {"RUSSIAN", "ЯНВ|ФЕВ|МАР|АПР|МАЙ|ИЮН|ИЮЛ|АВГ|СЕН|ОКТ|НОЯ|ДЕК"},
      {"RUSSIAN", "Январь  |февраля|МАРТ|АПРЕЛЬ|мая|ИЮНЬ|ИЮЛЬ|АВГУСТ|СЕНТЯБРЬ|ОКТЯБРЬ|НОЯБРЬ|ДЕКАБРЬ"},
      {"POLISH", "STY|LUT|MAR|KWI|MAJ|CZE|LIP|SIE|WRZ|PAŹ|LIS|GRU", "LIP LIS"},
      {"CZECH", "LED|ÚNO|BŘE|DUB|KVĚ|ČEN|ČEC|SRP|ZÁŘ|ŘÍJ|LIS|PRO", "SRP LIS"},
      {"CROATIAN", "SIJ|VEL|OŽU|TRA|SVI|LIP|SRP|KOL|RUJ|LIS|STU|PRO", "LIP SRP LIS"},
      {"TURKISH", "OCA|ŞUB|MAR|NİS|MAY|HAZ|TEM|AĞU|EYL|EKİ|KAS|ARA"},
      {"GREEK", "ΙΑΝ |ΦΕΒ |ΜΑΡ |ΑΠΡ |ΜΑΪ |ΙΟΥΝ|ΙΟΥΛ|ΑΥΓ |ΣΕΠ |ΟΚΤ |ΝΟΕ |ΔΕΚ "},
      {"FINNISH", "TAMMI |HELMI |MAALIS|HUHTI |TOUKO |KESÄ  |HEINÄ |ELO   |SYYS  |LOKA  |MARRAS|JOULU "},
      {"NORWEGIAN", "JAN|FEB|MAR|APR|MAI|JUN|JUL|AUG|SEP|OKT|NOV|DES"},
      {"ICELANDIC", "JAN.|FEB.|MAR.|APR.|MAÍ|JÚN.|JÚL.|ÁGÚ.|SEP.|OKT.|NÓV.|DES."},
      {"GERMAN", "JAN|FEB|MRZ|APR|MAI|JUN|JUL|AUG|SEP|OKT|NOV|DEZ"},
      {"FRENCH", "JANV.|FÉVR.|MARS |AVR. |MAI  |JUIN |JUIL.|AOÛT |SEPT.|OCT. |NOV. |DÉC. "},
      {"SPANISH", "ENE|FEB|MAR|ABR|MAY|JUN|JUL|AGO|SEP|OCT|NOV|DIC"},
      {"ITALIAN", "GEN|FEB|MAR|APR|MAG|GIU|LUG|AGO|SET|OTT|NOV|DIC"},
      {"PORTUGUESE", "JAN|FEV|MAR|ABR|MAI|JUN|JUL|AGO|SET|OUT|NOV|DEZ"},
      {"DUTCH", "JAN|FEB|MRT|APR|MEI|JUN|JUL|AUG|SEP|OKT|NOV|DEC"},
      {"EGYPTIAN", "يناير|فبراير|مارس|ابريل|مايو|يونيو|يوليو|أغسطس|سبتمبر|أكتوبر|نوفمبر|ديسمبر"},
      {"ARABIC",
       "كانون الثاني|شباط|آذار|نيسان|أيار|حزيران|تموز|آب|أيلول|تشرين الأول|تشرين الثاني|كانون الأول"},
      {"THAI", "ม.ค. |ก.พ. |มี.ค.|เม.ย.|พ.ค. |มิ.ย.|ก.ค. |ส.ค. |ก.ย. |ต.ค. |พ.ย. |ธ.ค. "},
      {"VIETNAMESE", "THG 1|THG 2|THG 3|THG 4|THG 5|THG 6|THG 7|THG 8|THG 9|THG 10|THG 11|THÁNG 12"},
  };
  for (const auto& [language, months, shared] : cases) {
    std::istringstream names(months);
    int month = 0;
    for (std::string name; std::getline(names, name, '|');) {
      SCOPED_TRACE(name);
      const std::string text = "02-" + name + "-31";
      const std::string want = fmt::format("2031-{:02}-02T", ++month);
      EXPECT_EQ(date_in(text, "DD-MON-RR", language), want + "00:00:00");
      if (shared.find(name) != std::string_view::npos) {
        EXPECT_PRED2(is_error_with, date_in(text, "DD-MON-RR"), "--date-language");
        EXPECT_PRED2(is_error_with, timestamp_in(text + " 18:05:42"), "--date-language");
      } else {
        EXPECT_EQ(date_in(text, "DD-MON-RR"), want + "00:00:00");
        EXPECT_EQ(timestamp_in(text + " 18:05:42,25"), want + "18:05:42.250000000");
      }
    }
    EXPECT_EQ(month, 12) << language;
  }
}

TEST(DateLanguage, ReadsTheHalfOfTheDay) {
  const std::pair<const char*, const char*> halves[] = {
      {"上午", "下午"}, {"午前", "午後"},    {"오전", "오후"},   {"ÖÖ", "ÖS"},
      {"ΠΜ", "ΜΜ"},     {"VORM.", "NACHM."}, {"DOP.", "ODP."},   {"FM", "EM"},
      {"DE.", "DU."},   {"ص", "م"},          {"a. m.", "p. m."}, {"RANO", "PO POŁUDNIU"}};
  for (const auto& [before, after] : halves) {
    for (const auto& [word, hour] : {std::pair(before, "06"), std::pair(after, "18")}) {
      SCOPED_TRACE(word);
      const std::string want = fmt::format("2031-07-09T{}:05:42", hour);
      EXPECT_EQ(timestamp_in(fmt::format("09-7月 -31 06.05.42.000000 {}", word)), want + ".000000000");
      EXPECT_EQ(timestamp_in(fmt::format("2031-07-09 {} 06:05:42", word)), want + ".000000000");
      EXPECT_EQ(date_in(fmt::format("2031-07-09 06:05:42 {}", word), "YYYY-MM-DD HH:MI:SS AM"), want);
      EXPECT_EQ(outcome_of("", fmt::format("TO_TIMESTAMP_TZ('09-JUL-31 06.05.42.0 {} Japan')", word)),
                want + ".000000000+09:00");
    }
  }
}

TEST(DateLanguage, ReadsWeekdaysAndEras) {
  EXPECT_EQ(date_in("QUARTA-FEIRA , 09 JULHO    2031", "DAY, DD MONTH YYYY"), "2031-07-09T00:00:00");
  EXPECT_EQ(date_in("MER. 09 JUIL. 2031", "DY DD MON YYYY"), "2031-07-09T00:00:00");
  EXPECT_EQ(date_in("09.OKT.2031", "DD.MON.YYYY"), "2031-10-09T00:00:00");
  EXPECT_EQ(date_in("09.OCT. .2031", "DD.MON.YYYY"), "2031-10-09T00:00:00");
  EXPECT_EQ(date_in("2031年07月09日 星期三", R"(YYYY"年"MM"月"DD"日" DAY)"), "2031-07-09T00:00:00");
  EXPECT_EQ(date_in("0753-04-21 V. CHR.", "YYYY-MM-DD AD"), "-0752-04-21T00:00:00");
  EXPECT_EQ(date_in("0753-04-21 公元", "YYYY-MM-DD AD"), "0753-04-21T00:00:00");
  EXPECT_EQ(timestamp_in("0753-04-21 18:05:42 公元前"), "-0752-04-21T18:05:42.000000000");
  // Before Christ in Finnish, and after in Swedish.
  EXPECT_PRED2(is_error_with, date_in("0753-04-21 EKR.", "YYYY-MM-DD AD"), "--date-language");
  EXPECT_EQ(date_in("0753-04-21 EKR.", "YYYY-MM-DD AD", "finnish"), "-0752-04-21T00:00:00");
}

TEST(DateLanguage, GuessesNothing) {
  EXPECT_PRED2(is_error_with, timestamp_in("31-JÚL.  -09 18.05.42,25"), "--timestamp-format");
  EXPECT_EQ(date_in("31-JÚL.  -09", "RR-MON-DD"), "2031-07-09T00:00:00");
  EXPECT_PRED2(is_error_with, date_in("09-JUI-31", "DD-MON-RR", "FRENCH"), "one meaning");
  EXPECT_PRED2(is_error_with, date_in("09-13月-31", "DD-MON-RR"), "follow the mask");
  EXPECT_PRED2(is_error_with, date_in("09-LIP-31", "DD-MON-RR", "GERMAN"), "follow the mask");
  EXPECT_THROW(parser({.date_language = "KLINGON"}), std::invalid_argument);
}

}  // namespace
}  // namespace redoflow::value_test
