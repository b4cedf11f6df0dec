#include "pipeline/engine/spill/row_id_index.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace redoflow {
namespace {

constexpr std::size_t page_keys_max = 256;
constexpr std::uint64_t hash_bits = ~std::uint64_t{0} << 32;

}  // namespace

// Walks a run's keys from a given one on.
class row_id_index::cursor {
 public:
  cursor(spill_file& file, const run& source, key from) : file_(file), pages_(source.pages) {
    const auto after = std::partition_point(pages_.begin(), pages_.end(),
                                            [&](const page& each) { return each.first <= from; });
    next_page_ = std::max<std::size_t>(after - pages_.begin(), 1) - 1;
    load();
    at_ = std::lower_bound(keys_.begin(), keys_.begin() + count_, from) - keys_.begin();
    if (at_ == count_) load();
  }

  bool at_end() const { return count_ == 0; }
  key operator*() const { return keys_[at_]; }
  void advance() {
    if (++at_ == count_) load();
  }

 private:
  void load() {
    at_ = count_ = 0;
    if (next_page_ == pages_.size()) return;
    const spill_file::piece& stored = pages_[next_page_++].stored;
    file_.get(stored, reinterpret_cast<char*>(keys_.data()));
    count_ = stored.size / sizeof(key);
  }

  spill_file& file_;
  const std::vector<page>& pages_;
  std::size_t next_page_;
  std::array<key, page_keys_max> keys_;
  std::size_t count_ = 0;
  std::size_t at_ = 0;
};

row_id_index::~row_id_index() {
  for (const run& each : runs_) {
    for (const page& held : each.pages) file_.release(held.stored);
  }
}

std::size_t row_id_index::page_keys() const {
  return std::clamp<std::size_t>(file_.small_piece_bytes() / 256, 2, page_keys_max);
}

void row_id_index::add(std::string_view row_id, std::uint32_t position) {
  unsorted_.push_back((checksum_of(row_id) & hash_bits) | ~position);
  if (unsorted_.size() >= 4 * page_keys() * page_keys()) flush();
}

void row_id_index::flush() {
  std::vector<key> keys = std::exchange(unsorted_, {});
  if (keys.empty()) return;
  std::sort(keys.begin(), keys.end());
  runs_.emplace_back();
  for (std::size_t done = 0; done < keys.size(); done += page_keys())
    write_page(keys.data() + done, std::min(page_keys(), keys.size() - done), runs_.back());
  while (runs_.size() > 1 && runs_[runs_.size() - 2].pages.size() < 2 * runs_.back().pages.size())
    merge_last_two();
}

void row_id_index::write_page(const key* keys, std::size_t count, run& to) {
  to.pages.push_back({keys[0], file_.put({reinterpret_cast<const char*>(keys), count * sizeof(key)})});
}

void row_id_index::merge_last_two() {
  run merged;
  cursor older(file_, runs_[runs_.size() - 2], 0);
  cursor newer(file_, runs_.back(), 0);
  std::array<key, page_keys_max> keys;
  while (!older.at_end() || !newer.at_end()) {
    std::size_t count = 0;
    for (const std::size_t most = page_keys(); count < most && (!older.at_end() || !newer.at_end());
         ++count) {
      cursor& least = newer.at_end() || (!older.at_end() && *older < *newer) ? older : newer;
      keys[count] = *least;
      least.advance();
    }
    write_page(keys.data(), count, merged);
  }
  for (int left = 2; left > 0; --left) {
    for (const page& held : runs_.back().pages) file_.release(held.stored);
    runs_.pop_back();
  }
  runs_.push_back(std::move(merged));
}

std::optional<std::uint32_t> row_id_index::find(std::string_view row_id,
                                                const std::function<verdict(std::uint32_t)>& ask) {
  constexpr std::size_t remembered_max = 1024;
  const key hash = checksum_of(row_id) & hash_bits;
  for (std::size_t index = runs_.size(); index-- > 0;) {
    run& each = runs_[index];
    const auto remembered = each.live_from.find(hash);
    std::size_t cancelled = 0;
    bool passed_live = false;
    for (cursor at(file_, each, remembered == each.live_from.end() ? hash : remembered->second);
         !at.at_end() && (*at & hash_bits) == hash; at.advance()) {
      const auto position = static_cast<std::uint32_t>(~*at);
      const verdict answer = ask(position);
      if (answer == verdict::wanted) return position;
      passed_live = passed_live || answer == verdict::other;
      if (passed_live || ++cancelled < page_keys()) continue;
      if (each.live_from.size() == remembered_max) each.live_from.clear();
      each.live_from[hash] = *at;
    }
  }
  return std::nullopt;
}

std::size_t row_id_index::memory_bytes() const {
  std::size_t bytes = sizeof(*this);
  for (const run& each : runs_) bytes += sizeof(run) + each.pages.capacity() * sizeof(page);
  return bytes;
}

}  // namespace redoflow
