// An ordered map whose copies share their nodes: a copy is O(1), and a change copies one path of O(log n).
//
// It is a treap. Priorities come from a counter, not from the keys, so no input can unbalance it by its
// names.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace redoflow {

template <typename Key, typename Value>
class persistent_map {
 public:
  // `Probe` is anything ordered against `Key`. The result lives until this map changes.
  template <typename Probe>
  const Value* find(const Probe& key) const {
    for (const node* at = root_.get(); at != nullptr;) {
      if (key == at->item->first) return &at->item->second;
      at = (key < at->item->first ? at->left : at->right).get();
    }
    return nullptr;
  }

  // Calls `visit(key, value)` in order for the keys from `first` on, until it returns false.
  template <typename Probe, typename Visit>
  void visit_from(const Probe& first, const Visit& visit) const {
    walk(root_, first, visit);
  }

  void put(Key key, Value value) {
    erase(key);
    const auto [less, greater] = split(root_, key);
    auto item = std::make_shared<const entry>(std::move(key), std::move(value));
    const link added = std::make_shared<const node>(node{std::move(item), next_priority(), nullptr, nullptr});
    root_ = join(join(less, added), greater);
  }

  void erase(const Key& key) {
    if (find(key) != nullptr) root_ = without(root_, key);
  }

 private:
  using entry = std::pair<Key, Value>;
  struct node;
  using link = std::shared_ptr<const node>;
  struct node {
    std::shared_ptr<const entry> item;
    std::uint64_t priority;
    link left;
    link right;
  };

  // SplitMix64.
  std::uint64_t next_priority() {
    std::uint64_t bits = counter_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  static link with_children(const link& at, link left, link right) {
    return std::make_shared<const node>(node{at->item, at->priority, std::move(left), std::move(right)});
  }

  static std::pair<link, link> split(const link& at, const Key& key) {
    if (!at) return {};
    if (at->item->first < key) {
      auto [less, greater] = split(at->right, key);
      return {with_children(at, at->left, std::move(less)), std::move(greater)};
    }
    auto [less, greater] = split(at->left, key);
    return {std::move(less), with_children(at, std::move(greater), at->right)};
  }

  static link join(const link& less, const link& greater) {
    if (!less) return greater;
    if (!greater) return less;
    if (less->priority > greater->priority)
      return with_children(less, less->left, join(less->right, greater));
    return with_children(greater, join(less, greater->left), greater->right);
  }

  static link without(const link& at, const Key& key) {
    if (key == at->item->first) return join(at->left, at->right);
    if (key < at->item->first) return with_children(at, without(at->left, key), at->right);
    return with_children(at, at->left, without(at->right, key));
  }

  template <typename Probe, typename Visit>
  static bool walk(const link& at, const Probe& first, const Visit& visit) {
    if (!at) return true;
    if (at->item->first < first) return walk(at->right, first, visit);
    return walk(at->left, first, visit) && visit(at->item->first, at->item->second) &&
           walk(at->right, first, visit);
  }

  link root_;
  std::uint64_t counter_ = 0;
};

}  // namespace redoflow
