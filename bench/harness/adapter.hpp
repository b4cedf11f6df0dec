// The harness's end of the adapter protocol, which docs/comparing.md describes.
//
// It believes no reply that it has not checked. Every member throws child_failure when the adapter hangs,
// ends or breaks the protocol.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bench/harness/child_process.hpp"
#include "bench/harness/json.hpp"
#include "bench/harness/level.hpp"
#include "bench/harness/statement_set.hpp"

namespace redoflow::harness {

constexpr int protocol_version = 1;

struct introduction {
  std::string version;
  std::string runtime;
  std::map<level, std::string> levels;  // Those on offer, each with a note on what its timing includes.
};

struct timing {
  std::uint64_t statements = 0;
  double seconds = 0;
};

class adapter {
 public:
  // `patience_seconds` is allowed for each reply, on top of the time that the request asks for.
  adapter(const std::vector<std::string>& command, double patience_seconds);

  introduction hello();
  void load(level work, const statement_set& set);
  // Has the answers for as many statements as fit in `seconds` written to `path`, and gives their number.
  std::size_t values(const std::string& path, double seconds);
  // Goes round the first `count` statements, from `first`.
  timing time(std::size_t first, std::size_t count, double seconds);

  void pin_to(std::optional<int> cpu) const { process_.pin_to(cpu); }
  std::uint64_t peak_memory_bytes() const;

 private:
  json ask(const json& request);

  child_process process_;
  double patience_seconds_;
  std::size_t loaded_ = 0;
  std::uint64_t reported_peak_bytes_ = 0;
};

}  // namespace redoflow::harness
