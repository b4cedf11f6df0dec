// Chooses the names of a target's tables and columns: the source's, unless one is too long or is taken.
// Names that differ only in case count as one, as they do in SQLite.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "pipeline/sinks/common/tables/table_options.hpp"
#include "pipeline/sinks/common/tables/target_types.hpp"

namespace redoflow::tabular {

// Throws `refusal`.
class name_giver {
 public:
  name_giver(const target_types& target, naming style) : target_(target), style_(style) {}

  // A table's names count as taken from add() to remove().
  void add(const table_shape& table);
  void remove(const table_shape& table);

  // `container` goes before the schema where it is not empty.
  void name_table(table_shape& table, std::string_view container) const;
  void mark_dropped(table_shape& table) const;
  // For a dropped table, whose journal has kept its name until another table needs that.
  void move_journal_aside(table_shape& table) const;

  // Gives the column new names, by its source name and by what it needs.
  void name_column(table_shape& table, std::size_t column) const;
  void add_companion(table_shape& table, std::size_t column) const;
  void add_old_key(table_shape& table, std::size_t column) const;

 private:
  bool is_lake() const { return target_.limits_of_names() != name_limits::none; }
  bool is_punctuated() const { return style_ == naming::source && !is_lake(); }
  std::string plain(std::string_view name) const;
  std::string ending(std::string_view word) const;
  template <typename Test>
  std::string free_name(std::string_view stem, std::string_view suffix, Test is_taken) const;
  std::string free_table_name(const table_shape& table, std::string_view stem, std::string_view suffix,
                              std::string_view given_up) const;
  std::string free_column_name(const table_shape& table, std::string_view stem,
                               std::string_view suffix) const;

  const target_types& target_;
  naming style_;
  std::unordered_set<std::string> taken_;  // With their schemas, in upper case.
};

}  // namespace redoflow::tabular
