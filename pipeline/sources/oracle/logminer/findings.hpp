// What `redoflow check` has found, printed as a SQL*Plus script: findings are comments, and fixes are SQL.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <functional>
#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/logminer/oracle_errors.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {

// A problem stops capture, or makes it miss something in every change.
enum class verdict { ok, warning, problem };

struct sql_fix {
  std::string container;  // Empty for a database that has none.
  std::vector<std::string> statements;
};

using printer = std::function<void(std::string_view)>;

class findings {
 public:
  explicit findings(printer print) : print_(std::move(print)) {}

  void add(verdict kind, std::string_view text, const sql_fix& fix = {}) {
    constexpr std::string_view labels[] = {"ok", "warning", "PROBLEM"};
    problems_ += kind == verdict::problem ? 1 : 0;
    // SQL*Plus would join the next line to one that ends in a hyphen, so each ends in a full stop.
    std::string lines = fmt::format("-- {}: {}{}\n", labels[static_cast<int>(kind)], printable(text),
                                    text.ends_with('.') ? "" : ".");
    if (!fix.statements.empty() && std::exchange(container_, fix.container) != fix.container)
      lines += printable("ALTER SESSION SET CONTAINER = " + quoted_name(fix.container)) + ";\n";
    for (const std::string& each : fix.statements) lines += printable(each) + ";\n";
    print_(lines);
  }

  int problems() const { return problems_; }

 private:
  printer print_;
  int problems_ = 0;
  std::string container_;
};

// Nothing when a grant is missing. Throws oracle_error.
inline std::optional<std::vector<text_row>> rows_if_granted(session& from, const statement& query,
                                                            std::size_t columns) {
  try {
    return from.rows(query, columns);
  } catch (const oracle_error& error) {
    if (has_code(error, 942) || has_code(error, 1031) || has_code(error, 41900)) return std::nullopt;
    throw;
  }
}

}  // namespace redoflow::capture
