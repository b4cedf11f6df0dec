// The few items that rank highest, of any number that are offered.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace redoflow {

template <typename Item>
class top_list {
 public:
  using ranking = bool (*)(const Item& higher, const Item& lower);

  top_list(std::size_t size_max, ranking outranks) : size_max_(size_max), outranks_(outranks) {}

  // Of equals, the first that was offered stays ahead.
  void offer(const Item& item) {
    if (items_.size() == size_max_) {
      if (items_.empty() || !outranks_(item, items_.back())) return;
      items_.pop_back();
    }
    items_.insert(std::upper_bound(items_.begin(), items_.end(), item, outranks_), item);
  }

  const std::vector<Item>& items() const { return items_; }

 private:
  std::size_t size_max_;
  ranking outranks_;
  std::vector<Item> items_;
};

}  // namespace redoflow
