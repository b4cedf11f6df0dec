// What objects and Arrow batches both say about a change, in the words of the JSON record.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "redoflow/pipeline.hpp"

namespace redoflow {

inline constexpr std::array<std::string_view, 5> operation_names = {"insert", "update", "delete",
                                                                    "select_for_update", "snapshot"};

// The change's index in operation_names.
inline std::size_t operation_of(const change_event& change) {
  return change.snapshot ? operation_names.size() - 1 : static_cast<std::size_t>(change.row.op);
}

inline std::array<char, 16> xid_digits(std::uint64_t id) {
  std::array<char, 16> digits = {};
  for (char& digit : digits) digit = "0123456789ABCDEF"[(id = std::rotl(id, 4)) & 15];
  return digits;
}

inline bool has_after(const record& row) {
  return row.op == operation::insert || row.op == operation::update;
}

// The image that `unavailable` describes.
inline std::span<const field> newest_image(const record& row) {
  return has_after(row) ? row.after : row.before;
}

}  // namespace redoflow
