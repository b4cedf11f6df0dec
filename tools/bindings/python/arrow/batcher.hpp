// Sorts changes into one batch for each table, and decides when a batch is done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/bindings/python/arrow/batch_builder.hpp"

namespace redoflow::arrow {

class batcher {
 public:
  // Throws as batch_builder::add does.
  void add(const change_event& change, std::size_t rows_max);
  void finish_all();

  // For the caller to take.
  std::deque<batch> done;
  std::deque<std::string> warnings;

 private:
  using builder_map = std::map<std::uint32_t, batch_builder>;  // By relation::slot.

  void finish(builder_map::iterator which);

  builder_map open_;
  std::size_t open_bytes_ = 0;
  std::vector<std::uint16_t> overflowed_;
  std::set<std::pair<std::uint64_t, std::uint16_t>> warned_;  // A relation's serial, and a column.
};

}  // namespace redoflow::arrow
