// Tries one of the DML rules on a text, with no actions and no errors.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "grammar/dml_rules.hpp"

namespace redoflow::grammar::dml {

struct probe_state {
  std::size_t depth = 0;
  void begin_list(scan::list_kind /*kind*/) {}
};

struct probe_failure {};

template <typename Rule>
struct probe_control : normal<Rule> {
  template <typename Input>
  static void start(const Input& /*in*/, probe_state& state) {
    if (std::is_same_v<Rule, arguments> && ++state.depth > nesting_max) throw probe_failure{};
  }
  template <typename Input>
  static void success(const Input& /*in*/, probe_state& state) {
    if (std::is_same_v<Rule, arguments>) --state.depth;
  }
  template <typename Input>
  [[noreturn]] static void raise(const Input& /*in*/, probe_state& /*state*/) {
    throw probe_failure{};
  }
};

// Where `Rule` ends when it matches at `from`.
template <typename Rule>
std::optional<std::size_t> probe(std::string_view sql, std::size_t from = 0) {
  dml_input<false> in(sql.substr(from));
  probe_state state;
  try {
    if (parse<Rule, nothing, probe_control>(in, state)) return in.current() - sql.data();
  } catch (const probe_failure&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace redoflow::grammar::dml
