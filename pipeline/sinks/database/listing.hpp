#pragma once

#include <string_view>

#include "pipeline/model/connector.hpp"

namespace redoflow {

inline connector_listing database_listing() {
  using enum connector_option::kind;
  constexpr std::string_view heading = "Databases (-o sqlite:PATH, -o postgresql://...)";
  constexpr unsigned commands = in_replay | in_capture;
  constexpr std::string_view misplaced =
      "--key, --journal-only, --merge-interval and --stop-on-breaking-change need -o sqlite:PATH or -o "
      "postgresql://...";
  return {{"sqlite:", "postgresql://", "postgres://"},
          "database",
          {{heading, "--key", repeated, "SCHEMA.TABLE=A,B", "Merge this table by these columns; repeatable",
            commands, misplaced},
           {heading, "--journal-only", flag, "", "Leave the merge to a later run", commands, misplaced},
           {heading, "--merge-interval", duration, "DURATION",
            "Merge this often, and at the end (with each commit)", commands, misplaced},
           {heading, "--stop-on-breaking-change", flag, "",
            "Stop before a drop, a rename, or a change of key or type", commands, misplaced},
           {heading, "--retry-for", duration, "DURATION", "How long to try when the connection is lost (5m)",
            commands}}};
}

}  // namespace redoflow
