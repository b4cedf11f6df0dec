// SplitMix64. The standard distributions differ between libraries, and a seed must give the same bytes
// everywhere. For the same reason never draw twice in one argument list, whose order is unspecified.
#pragma once

#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

namespace redoflow::workload {

class random_source {
 public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // From 0 up to, but not including, `bound`.
  std::uint32_t below(std::uint32_t bound) { return ((next() >> 32) * bound) >> 32; }
  // Both ends are included.
  std::uint32_t between(std::uint32_t least, std::uint32_t most) { return least + below(most - least + 1); }
  bool one_in(std::uint32_t times) { return below(times) == 0; }
  bool percent(std::uint32_t chance) { return below(100) < chance; }

  template <typename Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace redoflow::workload
