// A chunk is a mask of the places that hold a row, then each row after its arrival number. Rows are as they
// are in memory, since no other process ever reads them.
#include "pipeline/engine/spill/spill_store.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace redoflow {
namespace {

constexpr std::size_t cached_min = 4;
constexpr std::size_t cached_max = 32;
constexpr std::uint64_t released_offset = ~std::uint64_t{0};

void append_word(std::string& out, std::uint64_t word) {
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

std::uint64_t take_word(const char*& at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  at += sizeof word;
  return word;
}

}  // namespace

void chunk_pins::add(const std::shared_ptr<const loaded_chunk>& chunk) {
  const auto recent_end = chunks_.rbegin() + std::min(chunks_.size(), cached_max);
  if (std::find(chunks_.rbegin(), recent_end, chunk) != recent_end) return;
  chunks_.push_back(chunk);
  bytes_ += sizeof(loaded_chunk) + chunk->size;
}

std::uint64_t live_places(std::span<const arrived_row> rows) {
  std::uint64_t live = 0;
  for (std::size_t place = 0; place < rows.size(); ++place)
    live |= (rows[place].source != nullptr ? std::uint64_t{1} : 0) << place;
  return live;
}

spill_file::piece spill_store::put(std::span<const arrived_row> rows) {
  packed_.clear();
  append_word(packed_, live_places(rows));
  for (const arrived_row& each : rows) {
    if (each.source == nullptr) continue;
    append_word(packed_, each.arrival);
    packed_.append(reinterpret_cast<const char*>(each.source), each.source->size_bytes());
  }
  const spill_file::piece stored = file_.put(packed_);
  if (packed_.size() > 16 * chunk_bytes()) std::string().swap(packed_);
  return stored;
}

const std::shared_ptr<const loaded_chunk>& spill_store::get(const spill_file::piece& stored) {
  const auto found = std::find_if(cache_.begin(), cache_.end(),
                                  [&](const cached_chunk& each) { return each.offset == stored.offset; });
  if (found != cache_.end()) {
    std::rotate(cache_.begin(), found, found + 1);
    return cache_.front().chunk;
  }
  cache_.insert(cache_.begin(), {stored.offset, read(stored)});
  std::size_t kept = 0;
  for (std::size_t bytes = 0; kept < std::min(cache_.size(), cached_max); ++kept) {
    bytes += cache_[kept].chunk->size;
    if (kept >= cached_min && bytes > 2 * cached_max * chunk_bytes()) break;
  }
  cache_.resize(kept);
  return cache_.front().chunk;
}

std::shared_ptr<const loaded_chunk> spill_store::read(const spill_file::piece& stored) {
  auto chunk = std::make_shared<loaded_chunk>();
  chunk->bytes = std::make_unique_for_overwrite<char[]>(stored.size);
  chunk->size = stored.size;
  file_.get(stored, chunk->bytes.get());
  const char* at = chunk->bytes.get();
  for (std::uint64_t mask = take_word(at); mask != 0; mask &= mask - 1) {
    arrived_row& each = chunk->rows[std::countr_zero(mask)];
    each.arrival = take_word(at);
    each.source = reinterpret_cast<const row*>(at);
    at += each.source->size_bytes();
  }
  return chunk;
}

void spill_store::release(const spill_file::piece& stored) noexcept {
  for (cached_chunk& each : cache_) {
    if (each.offset == stored.offset) each.offset = released_offset;
  }
  file_.release(stored);
}

}  // namespace redoflow
