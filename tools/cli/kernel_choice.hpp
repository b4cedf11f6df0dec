#pragma once

#include <cstdlib>
#include <string>

#include "grammar/scan/characters.hpp"
#include "grammar/scan/kernel.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow::cli {

// The one that REDOFLOW_SIMD names, else the fastest. Throws usage_error.
inline const scan::kernel& chosen_kernel() {
  const char* wanted = std::getenv("REDOFLOW_SIMD");
  if (wanted == nullptr || *wanted == 0) return scan::best_kernel();
  std::string names;
  for (const scan::kernel* each : scan::available_kernels()) {
    if (scan::equal_any_case(each->name, wanted)) return *each;
    names.append(names.empty() ? "" : ", ").append(each->name);
  }
  throw usage_error(std::string("REDOFLOW_SIMD names the kernel '") + wanted +
                    "', but this CPU has: " + names);
}

}  // namespace redoflow::cli
