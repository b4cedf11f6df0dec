// Checks a rule of lifetime or order where the code relies on it. A broken rule is a bug, not bad input.
//
// The checks run for each batch or transaction, not for each value, so they stay on in every build.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace redoflow {

[[noreturn, gnu::cold]] inline void fail_assertion(const char* rule, const char* file, int line) {
  std::fprintf(stderr, "redoflow: internal error: %s does not hold at %s:%d\n", rule, file, line);
  std::abort();
}

}  // namespace redoflow

#define REDOFLOW_ASSERT(rule) ((rule) ? void() : ::redoflow::fail_assertion(#rule, __FILE_NAME__, __LINE__))
