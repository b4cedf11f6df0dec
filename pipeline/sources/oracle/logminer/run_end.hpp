// Where --to-scn and --to-time end a run. Nothing past it may be mined or read: the selection would drop
// those commits, and the next run would go on after them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace redoflow::capture {

struct run_end {
  std::uint64_t scn = std::numeric_limits<std::uint64_t>::max();  // The last that is wanted.
  std::string time;

  // Takes note that the server's clock read `clock` at that SCN. True if it lies past the end.
  bool excludes(std::uint64_t at_scn, std::string_view clock) {
    if (!time.empty() && clock > time) scn = std::min(scn, at_scn - 1);
    return at_scn > scn;
  }
};

}  // namespace redoflow::capture
