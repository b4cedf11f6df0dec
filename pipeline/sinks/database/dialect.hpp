// All that differs between the databases.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "pipeline/sinks/database/cells.hpp"
#include "pipeline/sinks/database/column_form.hpp"

namespace redoflow::database {

// The message holds no value of a row, and no password.
struct database_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The same work may succeed later, on a new connection.
struct passing_error : database_error {
  using database_error::database_error;
};

// A unique index has refused a row.
struct key_conflict : database_error {
  using database_error::database_error;
};

// The only writer of its replica, for as long as it lives. Each call throws database_error.
class connection {
 public:
  virtual ~connection() = default;

  virtual void begin() = 0;
  // Applies one statement to all of `input`, whose cells it names by dialect::input_cell. Gives the number of
  // rows that it changed, and adds those that it selects to `selected`.
  virtual std::int64_t run(const std::string& sql, const cell_rows& input, std::string* selected) = 0;
  // `target` is a quoted table with its list of columns. The database may still be at it on return, and
  // then its failure comes from the next call.
  virtual void append(const std::string& target, const cell_rows& rows) = 0;
  virtual void wait_for_append() {}

  std::int64_t execute(const std::string& sql, const cell_rows& input = cell_rows()) {
    return run(sql, input, nullptr);
  }
  std::string select(const std::string& sql, const cell_rows& input = cell_rows()) {
    std::string selected;
    run(sql, input, &selected);
    return selected;
  }
};

enum class fit { exact, escaped, none };

// Any thread may use it.
class dialect {
 public:
  virtual ~dialect() = default;

  // Throws passing_error while another process writes the replica.
  virtual std::unique_ptr<connection> connect() const = 0;

  virtual std::size_t name_bytes_max() const = 0;
  // Empty where a table is stored in the order of its integer key, so that such a key costs nothing.
  // Otherwise a query that selects a row if the index exists.
  virtual std::string index_query(std::string_view index_name) const = 0;
  // Empty for a column that takes any value as it is.
  virtual std::string type_of(const column_form& form) const = 0;
  // The statement that widens a column, if it takes one. The names are quoted.
  virtual std::string widening(const std::string& table, const std::string& name, const column_form& from,
                               const column_form& to) const = 0;
  // The statement that gives a column's values the one spelling that keys have, if it takes one.
  virtual std::string respelling(const std::string& table, const std::string& name,
                                 const column_form& form) const = 0;
  // Adds the cell of a value that is not NULL, unless it does not fit.
  virtual fit put(const column_form& form, const field& value, std::string& out) const = 0;

  // For connection::run: a cell of the input, and what must follow `keyword` to bring the input in.
  virtual std::string input_cell(std::size_t index, const column_form& form) const = 0;
  virtual std::string input_clause(std::string_view keyword, std::size_t width) const = 0;
};

// Both throw usage_error.
std::unique_ptr<dialect> sqlite_dialect(const std::string& path);
std::unique_ptr<dialect> postgresql_dialect(const std::string& url);

// Throws usage_error, which quotes no part of the URL.
void check_postgresql_url(const std::string& url);
// A statement's input comes as one array of text for each column: $1, $2 and so on.
std::unique_ptr<connection> connect_to_postgresql(const std::string& url);

}  // namespace redoflow::database
