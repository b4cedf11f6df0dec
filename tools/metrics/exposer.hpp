// Serves figures to Prometheus. It is a module, so only a run with --metrics loads that library.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow {

struct metric {
  struct sample {
    std::uint64_t value;
    std::string_view label_value = {};
  };

  std::string_view name;
  std::string_view help;
  bool is_counter;
  std::vector<sample> samples;
  std::string_view label = {};
};

// The module's export `redoflow_exposer`. Serves until the result is destroyed. Throws std::runtime_error.
using metrics_exposer = std::shared_ptr<void> (*)(const std::string& address,
                                                  std::function<std::vector<metric>()> collect);

}  // namespace redoflow
