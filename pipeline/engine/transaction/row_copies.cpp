#include "pipeline/engine/transaction/row_copies.hpp"

#include <cstring>
#include <span>
#include <utility>

#include "pipeline/engine/transaction/transaction.hpp"

namespace redoflow {

void row_copies::plan(transaction& owner, std::uint64_t arrival_end) {
  const std::size_t rows_begin = rows_.size();
  const std::size_t first_entry = owner.log.take_uncopied(arrival_end, rows_);
  if (rows_.size() > rows_begin)
    stretches_.push_back({&owner, owner.first_arrival, first_entry, rows_begin, rows_.size()});
}

void row_copies::make() {
  for (stretch& each : stretches_) {
    const std::span<const row*> rows(rows_.data() + each.rows_begin, each.rows_end - each.rows_begin);
    std::size_t size = 0;
    for (const row* source : rows) size += source != nullptr ? source->size_bytes() : 0;
    each.bytes = std::make_unique_for_overwrite<char[]>(size);
    char* out = each.bytes.get();
    for (const row*& source : rows) {
      if (source == nullptr) continue;
      source = static_cast<const row*>(std::memcpy(out, source, source->size_bytes()));
      out += source->size_bytes();
    }
  }
}

void row_copies::hand_over() {
  for (stretch& each : stretches_) {
    if (!each.owner->is_open || each.owner->first_arrival != each.first_arrival) continue;
    each.owner->log.use_copies(each.first_entry,
                               {rows_.data() + each.rows_begin, each.rows_end - each.rows_begin},
                               std::move(each.bytes));
  }
  stretches_.clear();
  rows_.clear();
}

}  // namespace redoflow
