#include "tools/cli/capture/metrics.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#ifdef REDOFLOW_METRICS
#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#endif

#include "pipeline/base/errors.hpp"
#include "pipeline/base/quantities.hpp"
#include "pipeline/engine/checkpoint/state_folder.hpp"

namespace redoflow::cli {

// Only numeric addresses, since the server reads more into its text than a host and a port.
std::string read_metrics_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const std::uint64_t port = read_number("--metrics", text.substr(colon + 1), 1, 65535);
  std::string host = colon == std::string::npos ? "localhost" : text.substr(0, colon);
  if (host == "localhost") host = "127.0.0.1";
  in6_addr parsed = {};
  const bool is_address = host.starts_with('[') && host.ends_with(']')
                              ? inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &parsed) == 1
                              : inet_pton(AF_INET, host.c_str(), &parsed) == 1;
  if (!is_address)
    throw usage_error(
        fmt::format("--metrics: expected an IP address such as 0.0.0.0 or [::1], not '{}'", host));
  return fmt::format("{}:{}", host, port);
}

#ifdef REDOFLOW_METRICS
namespace {
using prometheus::MetricFamily;
using prometheus::MetricType;

void add_sample(MetricFamily& family, std::uint64_t value, std::string_view label = "",
                std::string_view is = "") {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.counter.value = sample.gauge.value = static_cast<double>(value);
  if (!label.empty()) sample.label.push_back({std::string(label), std::string(is)});
}

class board_metrics : public prometheus::Collectable {
 public:
  explicit board_metrics(const status_board& board) : board_(board) {}

  std::vector<MetricFamily> Collect() const override {
    std::vector<MetricFamily> all;
    const auto family = [&](std::string_view name, std::string_view help, MetricType type) -> MetricFamily& {
      return all.emplace_back(MetricFamily{fmt::format("redoflow_{}", name), std::string(help), type});
    };
    const capture_status status = board_.status();
    for (const figure& each : figures(status))
      add_sample(family(each.name, each.meaning, MetricType::Gauge), each.value);
    add_sample(family("last_error_timestamp_seconds", "0 if there was none", MetricType::Gauge),
               status.last_error_at / 1000);
    MetricFamily& phases = family("phase", "1 for what the run is doing", MetricType::Gauge);
    for (const std::string_view name : phase_names)
      add_sample(phases, name == status.phase ? 1 : 0, "phase", name);

    using enum counter;
    const counts totals = board_.totals();
    add_sample(family("rows_read_total", "Rows from LogMiner", MetricType::Counter), totals[read]);
    MetricFamily& ledger =
        family("rows_total", "What became of the rows that are decided", MetricType::Counter);
    const std::pair<std::string_view, counter> outcomes[] = {
        {"emitted", emitted},  {"continuation", continuation}, {"merged", merged},
        {"control", control},  {"rolled_back", rolled_back},   {"filtered", filtered},
        {"rejected", rejected}};
    for (const auto& [name, which] : outcomes) add_sample(ledger, totals[which], "outcome", name);
    MetricFamily& ended = family("transactions_total", "Transactions that have ended", MetricType::Counter);
    add_sample(ended, totals[transactions_committed], "outcome", "committed");
    add_sample(ended, totals[transactions_rolled_back], "outcome", "rolled_back");
    add_sample(ended, totals[transactions_expired], "outcome", "expired");
    return all;
  }

 private:
  // There may be no state, or none yet.
  std::vector<figure> figures(const capture_status& status) const {
    try {
      return figures_of(status, state_folder::peek(real_files(), board_.folder()));
    } catch (const std::runtime_error&) {
      return figures_of(status, std::nullopt);
    }
  }

  const status_board& board_;
};

struct metrics_server {
  metrics_server(const std::string& address, const status_board& board)
      : source(std::make_shared<board_metrics>(board)), exposer(address) {
    exposer.RegisterCollectable(source);
  }

  std::shared_ptr<board_metrics> source;
  prometheus::Exposer exposer;
};

}  // namespace

std::shared_ptr<void> serve_metrics(const std::string& address, const status_board& board) {
  try {
    return std::make_shared<metrics_server>(address, board);
  } catch (const std::runtime_error&) {
    throw run_failure(fmt::format(
        "--metrics: cannot listen on {}. Cure: choose a free port, and an address of this machine.",
        address));
  }
}
#else
std::shared_ptr<void> serve_metrics(const std::string& /*address*/, const status_board& /*board*/) {
  throw usage_error("--metrics: this build has none. Cure: build with -DREDOFLOW_METRICS=ON.");
}
#endif

}  // namespace redoflow::cli
