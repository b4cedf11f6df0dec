#include "pipeline/sinks/database/row_store.hpp"

#include <algorithm>

namespace redoflow::database {
namespace {

constexpr std::size_t row_overhead_bytes = 170;
constexpr std::size_t page_rows_max = 2048;

}  // namespace

std::vector<std::string_view> row_store::look_up(const std::vector<std::string_view>& keys) {
  if (bytes_held_ > memory_bytes_) spill();
  std::vector<std::string_view> found(keys.size());
  std::string asked;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (const auto held = held_.find(keys[i]); held != held_.end()) {
      found[i] = held->second.cells;
    } else if (file_) {
      put_cell(asked, i);
      put_cell(asked, cell_kind::blob, keys[i]);
    }
  }
  if (!file_) return found;
  loaded_ = file_->select("SELECT ?1, cells FROM rows WHERE key = ?2", cell_rows(2, asked));
  const cell_rows rows(2, loaded_);
  for (std::size_t i = 0; i < rows.size(); ++i) found[rows[i][0].integer()] = rows[i][1].bytes();
  return found;
}

void row_store::put(const row& next) {
  auto held = held_.find(next.key);
  if (held == held_.end()) {
    held = held_.try_emplace(std::string(next.key)).first;
    bytes_held_ += row_overhead_bytes + next.key.size();
  }
  bytes_held_ += next.cells.size() - held->second.cells.size();
  held->second = {next.change, std::string(next.cells)};
  if (!next.cells.empty() || file_) return;
  bytes_held_ -= row_overhead_bytes + next.key.size();
  held_.erase(held);
}

void row_store::read_held(const std::function<void(std::span<const row>)>& take, bool with_gone) const {
  std::vector<row> rows;
  rows.reserve(held_.size());
  for (const auto& [key, held] : held_) {
    if (with_gone || !held.cells.empty()) rows.push_back({key, held.change, held.cells});
  }
  std::ranges::sort(rows, {}, [](const row& each) { return std::pair(each.change, each.key); });
  for (std::size_t at = 0; at < rows.size(); at += page_rows_max)
    take(std::span(rows).subspan(at, std::min(page_rows_max, rows.size() - at)));
}

// Each spill has later changes than the one before, so the file is in their order.
void row_store::spill() {
  if (!file_) {
    file_ = connect_to_sqlite_scratch();
    file_->begin();
    file_->define("PRAGMA cache_size = -16000; CREATE TABLE rows (key PRIMARY KEY, change, cells)");
  }
  std::string page;
  read_held(
      [&](std::span<const row> rows) {
        page.clear();
        for (const row& each : rows) {
          put_cell(page, cell_kind::blob, each.key);
          put_cell(page, each.change);
          put_cell(page, each.cells.empty() ? cell_kind::null : cell_kind::blob, each.cells);
        }
        file_->execute("INSERT OR REPLACE INTO rows VALUES (?1, ?2, ?3)", cell_rows(3, page));
      },
      true);
  held_.clear();
  bytes_held_ = 0;
}

void row_store::read_all(const std::function<void(std::span<const row>)>& take) {
  const auto filed =
      file_ ? file_->open("SELECT key, change, cells FROM rows WHERE cells IS NOT NULL ORDER BY _rowid_")
            : nullptr;
  std::vector<row> rows;
  for (std::string page; filed && (filed->fetch(page_rows_max / 8, page), !page.empty()); page.clear()) {
    const cell_rows read(3, page);
    rows.clear();
    for (std::size_t i = 0; i < read.size(); ++i) {
      if (!held_.contains(read[i][0].bytes()))
        rows.push_back({read[i][0].bytes(), read[i][1].integer(), read[i][2].bytes()});
    }
    take(rows);
  }
  read_held(take, false);
}

}  // namespace redoflow::database
