#include "pipeline/source/dictionary_file.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "grammar/statement_split.hpp"
#include "parser/ddl/ddl.hpp"
#include "pipeline/report.hpp"
#include "pipeline/source/cell_reader.hpp"
#include "pipeline/source/cell_values.hpp"

namespace redoflow {
namespace {

enum class heading {
  column_name,
  owner,
  table_name,
  data_type,
  precision,
  scale,
  nullable,
  column_id,
  segment_column_id,
  is_virtual,
  object_id,
  key_position,
  key_name,
  pdb,
  ddl,
};
constexpr std::string_view heading_names[] = {
    "COLUMN_NAME", "OWNER",        "TABLE_NAME", "DATA_TYPE",         "DATA_PRECISION",
    "DATA_SCALE",  "NULLABLE",     "COLUMN_ID",  "SEGMENT_COLUMN_ID", "VIRTUAL_COLUMN",
    "OBJECT_ID",   "KEY_POSITION", "KEY_NAME",   "CON_NAME",          ddl_heading,
};
constexpr vocabulary dictionary_columns = {heading_names, 1 | 1 << static_cast<int>(heading::ddl),
                                           "export ALL_TAB_COLS as `redoflow sql dictionary` shows"};

[[noreturn]] void refuse(const cells& row, heading which, std::string_view expected) {
  throw input_error(fmt::format("expected {} in {}. Cure: {}.", expected,
                                heading_names[static_cast<int>(which)], dictionary_columns.cure),
                    row.line);
}

std::string required_text(const cells& row, heading which) {
  if (row[which].empty()) refuse(row, which, "a name");
  return std::string(row[which]);
}

std::optional<std::int64_t> number_in(const cells& row, heading which, std::uint64_t most = 100'000) {
  const std::string_view text = scan::trim(row[which]);
  if (text.empty()) return std::nullopt;
  const bool negative = which == heading::scale && text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  std::optional<std::uint64_t> number = read_whole_number(digits);
  // The exponent form of a small number has lost nothing.
  double real = -1;
  if (!number && std::from_chars(digits.begin(), digits.end(), real).ptr == digits.end() && real >= 0 &&
      real < 1000 && real == std::floor(real)) {
    number = real;
  }
  if (!number || *number > most) refuse(row, which, "a whole number");
  return static_cast<std::int64_t>(*number) * (negative ? -1 : 1);
}

std::optional<bool> flag_in(const cells& row, heading which) {
  const std::optional<bool> flag = read_flag(row[which]);
  if (!flag && !row[which].empty()) refuse(row, which, "Y or N");
  return flag;
}

// Any unknown name is an object type, but for the start of a built-in one.
void refuse_cut_type(const column& described, std::uint64_t line) {
  if (described.type != column_type::unknown || described.type_name.empty()) return;
  for (const std::string_view whole :
       {"NUMBER", "VARCHAR2", "NVARCHAR2", "NCHAR", "CHAR", "DATE", "TIMESTAMP WITH TIME ZONE",
        "TIMESTAMP WITH LOCAL TIME ZONE", "INTERVAL", "BINARY_FLOAT", "BINARY_DOUBLE", "FLOAT", "CLOB",
        "BLOB", "RAW"}) {
    if (!whole.starts_with(described.type_name)) continue;
    throw input_error(fmt::format("the type of column {} is {}, so a line is wrapped or cut short. Cure: {}.",
                                  described.name, described.type_name, dictionary_columns.cure),
                      line);
  }
}

// One table's rows, which may come in any order.
class table_rows {
 public:
  void add(const cells& row) {
    exported_column next = {
        make_column(required_text(row, heading::column_name), required_text(row, heading::data_type)),
        number_in(row, heading::column_id), number_in(row, heading::key_position)};
    column& described = next.described;
    refuse_cut_type(described, row.line);
    if (const auto precision = number_in(row, heading::precision)) described.precision = *precision;
    if (const auto scale = number_in(row, heading::scale)) described.scale = *scale;
    described.nullable = flag_in(row, heading::nullable);
    described.is_virtual = flag_in(row, heading::is_virtual).value_or(false);
    static const RE2 unused_name(R"(SYS_C\d{5}(_.*)?\$)");
    described.unused = !next.id && RE2::FullMatch(described.name, unused_name);
    described.stored_position = static_cast<int>(number_in(row, heading::segment_column_id).value_or(0));
    if (const auto id = number_in(row, heading::object_id, std::numeric_limits<std::int64_t>::max()))
      object_ids_.push_back(*id);
    if (next.key_position && !row[heading::key_name].empty()) key_name_ = row[heading::key_name];

    // A join with partitions or constraints repeats a column.
    const auto [at, added] = index_by_name_.try_emplace(described.name, columns_.size());
    if (added) return columns_.push_back(std::move(next));
    exported_column& first = columns_[at->second];
    if (first.described != described) {
      throw input_error(
          fmt::format(
              "column {} is described twice, in different ways. Cure: export one database, with OWNER, "
              "and with CON_NAME if it has several PDBs.",
              described.name),
          row.line);
    }
    if (!first.key_position) first.key_position = next.key_position;
  }

  table finish(table_name name) {
    // Hidden columns have no COLUMN_ID and come last.
    std::stable_sort(columns_.begin(), columns_.end(),
                     [](const exported_column& left, const exported_column& right) {
                       return std::pair(!left.id, left.id) < std::pair(!right.id, right.id);
                     });
    derive_positions();
    std::sort(object_ids_.begin(), object_ids_.end());
    object_ids_.erase(std::unique(object_ids_.begin(), object_ids_.end()), object_ids_.end());
    table made = {.name = std::move(name), .key_constraint = key_name_, .object_ids = object_ids_};
    std::multimap<std::int64_t, std::string> key;
    for (exported_column& each : columns_) {
      if (each.key_position > 0) key.emplace(*each.key_position, each.described.name);
      made.columns.push_back(std::move(each.described));
    }
    for (const auto& part : key) made.key.push_back(part.second);
    return made;
  }

 private:
  struct exported_column {
    column described;
    std::optional<std::int64_t> id;
    std::optional<std::int64_t> key_position;
  };

  // Without SEGMENT_COLUMN_ID, an unbroken run of COLUMN_IDs gives the stored order.
  void derive_positions() {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].id && columns_[i].described.is_virtual) continue;
      if (columns_[i].described.stored_position != 0 || columns_[i].id != static_cast<std::int64_t>(i) + 1)
        return;
    }
    int position = 0;
    for (exported_column& each : columns_)
      each.described.stored_position = each.described.is_virtual ? 0 : ++position;
  }

  std::vector<exported_column> columns_;
  std::map<std::string, std::size_t> index_by_name_;
  std::vector<std::uint64_t> object_ids_;
  std::string key_name_;
};

class dictionary_loader {
 public:
  dictionary_loader(const std::string& path, dictionary& tables) : path_(path), tables_(tables) {}

  std::vector<std::string> load(const std::string& encoding) {
    check_readable(path_);
    block_reader blocks([&] { return std::make_shared<input_file>(path_, nullptr); }, dictionary_columns,
                        {encoding});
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
      for (std::size_t i = 0; i < std::size(heading_names); ++i) {
        if (!is_utf8(row[i]))
          throw input_error("the text is not UTF-8. Cure: name the file's character set with --encoding.",
                            row.line);
      }
      if (block.layout->form == syntax::statements) {
        follow(row[0], row.line);
      } else if (std::string_view script = row[heading::ddl]; !script.empty()) {
        while (const auto next = grammar::first_statement(script, true)) {
          if (next->unclosed)
            throw input_error("the DDL is cut short. Cure: `set long 1000000` in SQL*Plus.", row.line);
          follow(script.substr(next->begin, next->end - next->begin), row.line);
          script.remove_prefix(next->next);
        }
      } else {
        exported_[{std::string(row[heading::pdb]), std::string(row[heading::owner]),
                   required_text(row, heading::table_name)}]
            .add(row);
      }
    }
    if (reader_.skipped_line() != 0) warn(reader_.skipped_line(), "skipped a line that is not a row.");
    if (block.failure) throw input_error(*block.failure);
    lines_ += reader_.lines();
  }

  void follow(std::string_view sql, std::uint64_t line) {
    static const RE2 sets_schema(
        R"re((?is)alter\s+session\s+set\s+current_schema\s*=\s*(?:"([^"]+)"|([\w$#]+)).*)re");
    if (std::string bare; RE2::FullMatch({sql.data(), sql.size()}, sets_schema, &schema_, &bare)) {
      std::transform(bare.begin(), bare.end(), std::back_inserter(schema_), scan::to_upper);
    }
    const ddl_outcome outcome = apply_ddl(tables_, sql, {.owner = schema_});
    if (const auto made = outcome.kind == ddl_kind::create ? tables_.find(outcome.table) : nullptr) {
      for (const column& each : made->columns) refuse_cut_type(each, line);
    }
    has_script_table_ = has_script_table_ || outcome.kind == ddl_kind::create;
    if (outcome.not_followed.empty()) return;
    warn(line, fmt::format("cannot follow the DDL of {}: {}.",
                           dotted_name(outcome.table.schema, outcome.table.name), outcome.not_followed));
  }

  void warn(std::uint64_t line, const std::string& text) {
    warnings_.push_back(place_in_file(path_, lines_ + line) + ": " + text);
  }

  const std::string& path_;
  dictionary& tables_;
  cell_reader reader_{dictionary_columns, scan::best_kernel()};
  byte_buffer long_text_;
  std::uint64_t lines_ = 0;
  std::map<std::tuple<std::string, std::string, std::string>, table_rows> exported_;
  std::string schema_;
  bool has_script_table_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> load_dictionary(const std::string& path, const std::string& encoding,
                                         dictionary& tables) {
  return dictionary_loader(path, tables).load(encoding);
}

}  // namespace redoflow
