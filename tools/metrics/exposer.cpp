#include "tools/metrics/exposer.hpp"

#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

namespace redoflow {
namespace {

struct collector : prometheus::Collectable {
  std::function<std::vector<metric>()> collect;

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> all;
    for (const metric& each : collect()) {
      all.push_back({"redoflow_" + std::string(each.name), std::string(each.help),
                     each.is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge});
      for (const metric::sample& given : each.samples) {
        prometheus::ClientMetric& sample = all.back().metric.emplace_back();
        sample.counter.value = sample.gauge.value = static_cast<double>(given.value);
        if (!each.label.empty())
          sample.label.push_back({std::string(each.label), std::string(given.label_value)});
      }
    }
    return all;
  }
};

struct server {
  explicit server(const std::string& address) : exposer(address) {}

  std::shared_ptr<collector> source = std::make_shared<collector>();
  prometheus::Exposer exposer;
};

std::shared_ptr<void> expose(const std::string& address, std::function<std::vector<metric>()> collect) {
  const auto made = std::make_shared<server>(address);
  made->source->collect = std::move(collect);
  made->exposer.RegisterCollectable(made->source);
  return made;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const metrics_exposer redoflow_exposer = expose;

}  // namespace redoflow
