#include "pipeline/sources/oracle/dump/dictionary_file.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "grammar/scan/short_text.hpp"
#include "grammar/statement_split.hpp"
#include "parser/ddl/ddl.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/sources/oracle/dump/cell_reader.hpp"
#include "pipeline/sources/oracle/redo/exported_table.hpp"

namespace redoflow {
namespace {

class dictionary_loader {
 public:
  dictionary_loader(const std::string& path, dictionary& tables) : path_(path), tables_(tables) {}

  std::vector<std::string> load(const std::string& encoding, archive_opener unpack) {
    check_readable(path_);
    block_reader blocks([&] { return std::make_shared<input_file>(path_, nullptr); }, dictionary_columns,
                        {.encoding = encoding, .unpack = unpack});
    text_block block;
    try {
      do {
        blocks.next(block);
        lines_ += block.lines_before;
        read_block(block);
      } while (!block.ends_file);
      if (exported_.empty() && !has_script_table_) {
        throw input_error(
            fmt::format("the dictionary describes no table. Cure: {}.", dictionary_columns.cure));
      }
    } catch (const input_error& error) {
      throw std::runtime_error(
          place_in_file(path_, error.line_in_text == 0 ? 0 : lines_ + error.line_in_text) + ": " +
          error.what());
    }
    for (auto& [name, rows] : exported_)
      tables_.put(rows.finish({std::get<0>(name), std::get<1>(name), std::get<2>(name)}));
    return std::move(warnings_);
  }

 private:
  void read_block(const text_block& block) {
    reader_.begin(block);
    for (cells row; reader_.next(row, long_text_.room(reader_.bytes_left()));) {
      for (std::size_t i = 0; i < std::size(dictionary_column_names); ++i) {
        if (!scan::is_ascii(row[i]) && !is_utf8(row[i]))
          throw input_error("the text is not UTF-8. Cure: name the file's character set with --encoding.",
                            row.line);
      }
      if (block.layout->form == syntax::statements) {
        follow(row[0], row.line);
      } else if (std::string_view script = row[dictionary_column::ddl]; !script.empty()) {
        while (const auto next = grammar::first_statement(script, true)) {
          if (next->unclosed)
            throw input_error("the DDL is cut short. Cure: `set long 1000000` in SQL*Plus.", row.line);
          follow(script.substr(next->begin, next->end - next->begin), row.line);
          script.remove_prefix(next->next);
        }
      } else {
        const auto name = std::tuple(row[dictionary_column::pdb], row[dictionary_column::owner],
                                     row[dictionary_column::table_name]);
        if (last_ == exported_.end() || last_->first != name) {
          required_text(row, dictionary_column::table_name);
          last_ = exported_.emplace(name, exported_table()).first;
        }
        last_->second.add(row);
      }
    }
    if (block.failure) throw input_error(*block.failure);
    lines_ += reader_.lines();
  }

  void follow(std::string_view sql, std::uint64_t line) {
    static const RE2 sets_schema(
        R"re((?is)alter\s+session\s+set\s+current_schema\s*=\s*(?:"([^"]+)"|([\w$#]+)).*)re");
    if (std::string bare; RE2::FullMatch({sql.data(), sql.size()}, sets_schema, &schema_, &bare)) {
      std::transform(bare.begin(), bare.end(), std::back_inserter(schema_), scan::to_upper);
    }
    const ddl_outcome outcome = apply_ddl(tables_, sql, {.owner = schema_, .is_description = true});
    if (const auto made = outcome.kind == ddl_kind::create ? tables_.find(outcome.table) : nullptr) {
      for (const column& each : made->columns) refuse_cut_type(each, line);
    }
    has_script_table_ = has_script_table_ || outcome.kind == ddl_kind::create;
    if (outcome.not_followed.empty()) return;
    warnings_.push_back(
        fmt::format("{}: cannot follow the DDL of {}: {}.", place_in_file(path_, lines_ + line),
                    dotted_name(outcome.table.schema, outcome.table.name), outcome.not_followed));
  }

  const std::string& path_;
  dictionary& tables_;
  cell_reader reader_{dictionary_columns, scan::best_kernel()};
  byte_buffer long_text_;
  std::uint64_t lines_ = 0;
  std::map<std::tuple<std::string, std::string, std::string>, exported_table> exported_;
  decltype(exported_)::iterator last_ = exported_.end();
  std::string schema_;
  bool has_script_table_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> load_dictionary(const std::string& path, const std::string& encoding,
                                         dictionary& tables, archive_opener unpack) {
  return dictionary_loader(path, tables).load(encoding, unpack);
}

}  // namespace redoflow
