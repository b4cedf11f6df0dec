// The rows in which the model database writes LOBs, XML and 32k strings.
#pragma once

#include <string>
#include <vector>

#include "tests/pipeline/engine/history_session.hpp"

namespace redoflow::testing::model {

// In the order in which a statement writes them.
inline constexpr const char* large_columns[] = {"BODY", "SCAN", "TERMS", "SPEC"};

inline bool is_lob_column(const std::string& name) { return name == "BODY" || name == "SCAN"; }

// How an UPDATE or an undo row spells a value that is not in the row.
inline std::string stand_in(const std::string& name) {
  return name == "SCAN" ? "EMPTY_BLOB()" : name == "TERMS" ? "'LM_EMPTY_STRING'" : "EMPTY_CLOB()";
}

struct written_row {
  code what;
  std::string sql;
  std::string row_id = placeholder;
};

// Writes the large values of one table row.
class large_value_writer {
 public:
  large_value_writer(dice& random, model_speller sql, const stored_row& row, bool is_self_contained)
      : random_(random), sql_(std::move(sql)), row_(row), is_self_contained_(is_self_contained) {}

  std::vector<written_row> rows;

  model_cell write_whole(const std::string& name) {
    return is_lob_column(name) ? write_lob(name) : name == "SPEC" ? write_xml(name) : write_extended(name);
  }

  // One DBMS_LOB call. Its locator has the real ROW_ID, and so has a write.
  void call(code what) {
    open("BODY", row_.id);
    if (what == write)
      return add(write, "BODY", write_text('c', "'more'", 4, random_.between(1, 9)), row_.id);
    add(what, "BODY",
        what == trim ? "\n  dbms_lob.trim(loc_c, 2);\n"
                     : "\n e_len :=  2;\n  dbms_lob.erase(loc_c, e_len, 1);\n");
  }

 private:
  static std::string write_text(char kind, const std::string& buffer, std::size_t amount,
                                std::size_t offset) {
    return fmt::format("\n buf_{0} := {1}; \n  dbms_lob.write(loc_{0}, {2}, {3}, buf_{0});\n", kind, buffer,
                       amount, offset);
  }

  std::string select(const std::string& name) const {
    return sql_.locator(name, name == "SCAN", {row_.cells[0]});
  }

  void open(const std::string& name, const std::string& row_id = placeholder) {
    rows.push_back({locator, is_self_contained_ ? "" : select(name), row_id});
  }

  void add(code what, const std::string& name, const std::string& text,
           const std::string& row_id = placeholder) {
    rows.push_back({what, is_self_contained_ ? select(name) + text + "END;\n" : text, row_id});
  }

  model_cell write_lob(const std::string& name) {
    const bool binary = name == "SCAN";
    const char kind = binary ? 'b' : 'c';
    const auto trim_to = [&](std::size_t length) {
      add(trim, name, fmt::format("\n  dbms_lob.trim(loc_{}, {});\n", kind, length));
    };
    open(name);
    const bool trims_first = random_.one_in(4);
    if (trims_first) trim_to(0);
    std::string whole;
    std::size_t length = 0;
    for (int left = random_.between(1, 3); left > 0; --left) {
      const std::u32string text = U"." + odd_text(random_);
      const std::string piece = binary ? fmt::format("{:016x}", random_.bits()) : utf8_of(text);
      const std::size_t amount = binary ? 8 : text.size();
      add(write, name,
          write_text(kind, binary ? "HEXTORAW('" + piece + "')" : enclosed(piece), amount, length + 1));
      whole += piece;
      length += amount;
    }
    if (!trims_first && random_.one_in(3)) open(name);  // As for a BasicFile.
    if (!trims_first) trim_to(length);
    return {name, stand_in(name), flat_string(whole)};
  }

  std::string key_term() const { return R"(a."ID" = )" + row_.cells[0].sql; }

  model_cell write_xml(const std::string& name) {
    const std::string text = "<k>" + random_.digits(6) + "</k>";
    rows.push_back({xml_begin, fmt::format(R"(update {} a set a."{}" = XMLType(:1)  where {};)", sql_.name(),
                                           name, key_term())});
    rows.push_back({xml_write, text.substr(0, 5)});
    rows.push_back({xml_write, text.substr(5)});
    rows.push_back({xml_end, ""});
    return {name, stand_in(name), flat_string(text)};
  }

  model_cell write_extended(const std::string& name) {
    const std::string text = "it's " + random_.digits(6);
    const std::string update =
        fmt::format(R"(update {0} a set a."{1}" = :{1} where {2};)", sql_.name(), name, key_term());
    rows.push_back({extended_begin,
                    "DECLARE\n TempLob CLOB;\nBEGIN\n DBMS_LOB.CreateTemporary(TempLob, FALSE);\n Stmt := " +
                        enclosed(update) + ";"});
    rows.push_back({extended_write, "\n buf_c := '" + text +
                                        "'; \n DBMS_LOB.WriteAppend(TempLob, LENGTH(buf_c), buf_c); \n"});
    rows.push_back({extended_end, ""});
    return {name, stand_in(name), flat_string(text)};
  }

  dice& random_;
  model_speller sql_;
  const stored_row& row_;
  bool is_self_contained_;  // Each row of a LOB is then a whole block, and the locator's row has no text.
};

}  // namespace redoflow::testing::model
