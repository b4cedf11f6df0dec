// JSON for reports. Records have a faster writer of their own.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "pipeline/model/ledger.hpp"

namespace redoflow::cli {

using json = nlohmann::ordered_json;

inline std::string json_line(const json& report) {
  return report.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

inline json ledger_as_json(const counts& ledger) {
  json members;
  for (std::size_t i = 0; i < std::size(ledger_names); ++i)
    members[ledger_names[i]] = ledger[static_cast<counter>(i)];
  return members;
}

inline json changes_as_json(const changes_by_operation& changes) {
  return {{"insert", changes[0]},
          {"update", changes[1]},
          {"delete", changes[2]},
          {"select_for_update", changes[3]}};
}

}  // namespace redoflow::cli
