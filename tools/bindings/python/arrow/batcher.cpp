#include "tools/bindings/python/arrow/batch_builder.hpp"

namespace redoflow::columnar {
namespace {

// For all tables together.
constexpr std::size_t open_bytes_max = std::size_t{32} << 20;

}  // namespace

void batcher::add(const change_event& change, std::size_t rows_max) {
  const relation& source = *change.row.table;
  if (const auto old = open_.find(source.slot); old != open_.end() && old->second.serial() != source.serial)
    finish(old);
  const auto found = open_.try_emplace(source.slot, source).first;
  batch_builder& builder = found->second;
  const std::size_t bytes_before = builder.bytes();
  overflowed_.clear();
  builder.add(change, overflowed_);
  open_bytes_ += builder.bytes() - bytes_before;

  for (const std::uint16_t index : overflowed_) {
    if (!warned_.emplace(source.serial, index).second) continue;
    warnings.push_back("table " + source.name.schema + "." + source.name.name + ", column " +
                       source.columns[index].name +
                       ": a value does not fit the Arrow type, so its cell is null and its exact text is in "
                       "before_overflow or after_overflow.");
  }
  if (builder.rows() >= rows_max) finish(found);
  if (open_bytes_ >= open_bytes_max) finish_all();
}

void batcher::finish_all() {
  while (!open_.empty()) finish(open_.begin());
}

void batcher::finish(builder_map::iterator which) {
  open_bytes_ -= which->second.bytes();
  if (which->second.rows() != 0) done.push_back(std::move(which->second).finish());
  open_.erase(which);
}

}  // namespace redoflow::columnar
