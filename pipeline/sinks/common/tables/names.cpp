#include "pipeline/sinks/common/tables/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow::tabular {
namespace {

constexpr std::string_view system_columns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
// The engines that read lakes have columns of these names.
constexpr std::string_view lake_columns[] = {
    "_rowid",   "_file",      "_pos",      "_deleted",
    "_spec_id", "_partition", "_metadata", "_last_updated_sequence_number"};
constexpr std::string_view own_row_columns[] = {"_unknown", "_row", "_rowid_"};

std::string listed_name(const table_shape& table, std::string_view name) {
  std::string text = scan::upper_case(fmt::format("{}\"{}", table.schema, name));
  return text;
}

std::string without_reserved_start(std::string name) {
  for (const std::string_view reserved : {"sqlite_", "redoflow_", "pg_"}) {
    if (scan::starts_with_any_case(name, reserved)) name.insert(0, "_");
  }
  return name;
}

// No such name leads out of its folder, hides from a reader, or means something in a URL.
std::string as_folder(std::string name) {
  for (char& c : name) {
    if (!scan::is_letter(c) && !scan::is_digit(c) && (c & 0x80) == 0 && c != '$' && c != '-') c = '_';
  }
  return name.starts_with('_') ? "x" + name : name;
}

std::string as_identifier(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !scan::is_letter(c) && !scan::is_digit(c); }, '_');
  return !name.empty() && scan::is_digit(name.front()) ? "_" + name : name;
}

}  // namespace

void name_giver::add(const table_shape& table) {
  for (const std::string& name : {table.name, table.journal_name}) taken_.insert(listed_name(table, name));
}

void name_giver::remove(const table_shape& table) {
  for (const std::string& name : {table.name, table.journal_name}) taken_.erase(listed_name(table, name));
}

std::string name_giver::plain(std::string_view name) const {
  if (name.find('\0') != std::string_view::npos)
    throw refusal(
        "a name holds NUL, which Oracle does not allow. Cure: leave the table out with --exclude-table.");
  std::string text(name);
  if (style_ == naming::source) return text;
  for (char& c : text) {
    if (scan::is_letter(c)) c |= 0x20;
    if (!scan::is_letter(c) && !scan::is_digit(c) && (c & 0x80) == 0) c = '_';
  }
  if (!text.empty() && scan::is_digit(text.front())) text.insert(0, "_");
  return text;
}

std::string name_giver::ending(std::string_view word) const {
  return fmt::format("{}{}", is_punctuated() ? "." : "__", word);
}

template <typename Test>
std::string name_giver::free_name(std::string_view stem, std::string_view suffix, Test is_taken) const {
  const std::size_t bytes_max = target_.name_bytes_max();
  std::string name = fmt::format("{}{}", stem, suffix);
  if (style_ == naming::lower && target_.is_keyword(name)) name += '_';
  for (int number = 1; name.empty() || name.size() > bytes_max || is_taken(name); ++number) {
    const std::string end = fmt::format("{}{}{}", is_punctuated() ? '~' : '_', number, suffix);
    name = fmt::format("{}{}", start_of_text(stem, bytes_max - end.size()), end);
  }
  return name;
}

std::string name_giver::free_table_name(const table_shape& table, std::string_view stem,
                                        std::string_view suffix, std::string_view given_up) const {
  return free_name(stem, suffix, [&](std::string_view name) {
    return !scan::equal_any_case(name, given_up) && taken_.contains(listed_name(table, name));
  });
}

std::string name_giver::free_column_name(const table_shape& table, std::string_view stem,
                                         std::string_view suffix) const {
  return free_name(stem, suffix, [&](std::string_view name) {
    const auto is_it = [&](std::string_view other) { return scan::equal_any_case(other, name); };
    const bool is_reserved =
        is_lake() ? std::ranges::any_of(lake_columns, is_it) : std::ranges::count(system_columns, name) != 0;
    return is_reserved || std::ranges::any_of(own_row_columns, is_it) ||
           std::ranges::any_of(journal::own_columns, is_it, &journal::own_column::name) ||
           std::ranges::any_of(table.columns, [&](const column_shape& each) {
             return is_it(each.name) || is_it(each.exact_name) || is_it(each.old_key_name) ||
                    is_it(each.old_exact_name);
           });
  });
}

void name_giver::name_table(table_shape& table, std::string_view container) const {
  const std::string owner = dotted_name(container, table.source.schema);
  const bool has_schema = is_lake() || (style_ == naming::lower && target_.has_schemas());
  const auto allowed = [&](std::string_view name) {
    return is_lake() ? as_folder(plain(name)) : without_reserved_start(plain(name));
  };
  if (has_schema && table.name.empty() && (is_lake() || !owner.empty()))
    table.schema =
        free_name(owner.empty() ? "default" : allowed(owner), "", [](std::string_view) { return false; });
  const std::string stem = allowed(has_schema ? table.source.name : dotted_name(owner, table.source.name));
  table.name = free_table_name(table, stem, "", table.name);
  // Where one name is cut or numbered, the other should still belong to it.
  table.journal_name =
      free_table_name(table, is_punctuated() ? stem : table.name, ending("journal"), table.journal_name);
}

void name_giver::mark_dropped(table_shape& table) const {
  table.name = free_table_name(table, table.name, ending("dropped"), {});
}

void name_giver::move_journal_aside(table_shape& table) const {
  if (!table.journal_name.starts_with(table.name))
    table.journal_name = free_table_name(table, table.name, ending("journal"), {});
}

void name_giver::name_column(table_shape& table, std::size_t column) const {
  const column_shape was = table.columns[column];
  column_shape& is = table.columns[column];
  for (std::string* name : {&is.name, &is.exact_name, &is.old_key_name, &is.old_exact_name}) name->clear();
  const std::string stem = plain(is.source_name);
  is.name = free_column_name(
      table, target_.limits_of_names() == name_limits::identifiers ? as_identifier(stem) : stem,
      is.is_dropped ? ending("dropped") : "");
  if (!was.exact_name.empty()) add_companion(table, column);
  if (!was.old_key_name.empty()) add_old_key(table, column);
}

void name_giver::add_companion(table_shape& table, std::size_t column) const {
  column_shape& it = table.columns[column];
  if (it.exact_name.empty()) it.exact_name = free_column_name(table, it.name, ending("exact"));
  if (it.old_exact_name.empty() && !it.old_key_name.empty())
    it.old_exact_name = free_column_name(table, it.old_key_name, ending("exact"));
}

void name_giver::add_old_key(table_shape& table, std::size_t column) const {
  column_shape& it = table.columns[column];
  if (it.old_key_name.empty()) it.old_key_name = free_column_name(table, it.name, ending("old"));
  if (!it.exact_name.empty()) add_companion(table, column);
}

}  // namespace redoflow::tabular
