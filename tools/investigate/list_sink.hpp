// The sink of an investigation: encoders list each batch's findings, and a function takes lists in order.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "pipeline/base/stop_signal.hpp"
#include "pipeline/engine/run.hpp"

namespace redoflow {

template <typename Item>
using list_encoder = encoder_of<list_chunk<Item>>;

template <typename Item>
class list_sink final : public sink_of<list_chunk<Item>> {
 public:
  using encoder_maker = std::function<std::unique_ptr<batch_encoder>(const selection&)>;

  explicit list_sink(
      encoder_maker make = [](const selection&) { return std::make_unique<list_encoder<Item>>(); },
      std::function<void(std::span<Item>)> take = [](std::span<Item>) {}, sink_needs needs = {})
      : make_(std::move(make)), take_(std::move(take)), needs_(needs) {}

  sink_needs needs() const override { return needs_; }
  std::unique_ptr<batch_encoder> make_encoder(const selection& wanted) override { return make_(wanted); }

 private:
  std::size_t take(list_chunk<Item>& found, const chunk_outline& /*outline*/) override {
    take_(found.items);
    return 0;
  }

  encoder_maker make_;
  std::function<void(std::span<Item>)> take_;
  sink_needs needs_;
};

// For a run whose records nobody reads. They are still parsed and typed.
struct no_finding {};
using silent_sink = list_sink<no_finding>;

// Where an investigation reports warnings and progress, and how its user stops it.
struct run_watcher {
  logger log;
  std::function<void(const counts&)> progress;
  const stop_signal* interrupt = nullptr;

  run_targets with(sink& records, row_observer* observer = nullptr) const {
    return {
        .records = records, .log = log, .progress = progress, .interrupt = interrupt, .observer = observer};
  }
};

}  // namespace redoflow
