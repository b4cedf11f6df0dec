// What a reader remembers between statements: tables, their column names, and how values were spelled.
//
// None of it changes a result. It is bounded: past its budget everything is forgotten and learned again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "grammar/scan/prediction.hpp"
#include "grammar/scan/short_text.hpp"

namespace redoflow::grammar {

// Oracle allows 4096. Three lists of this many names still have 16-bit ids.
inline constexpr std::size_t columns_max = 16384;

struct qualified_name {
  std::string_view schema;
  std::string_view name;
};

// Takes "PORT"."CRATE" or "CRATE".
qualified_name split_table_name(std::string_view quoted);

struct table_memory {
  std::string scope;
  std::string quoted_name;
  std::uint32_t slot = 0;    // Small, and reused after forgetting.
  std::uint64_t serial = 0;  // Never reused.

  // By column id, in the order met. Id 0 is no column.
  std::vector<std::string> quoted_columns{1};
  std::vector<scan::column_prediction> predictions{1};
  std::vector<std::uint16_t> name_index = std::vector<std::uint16_t>(16);
  bool is_erratic[2] = {};  // Set lists, where clauses.

  // The last insert's column list, with its brackets.
  std::string listed_text;
  std::vector<std::uint16_t> listed_columns;

  // What the caller will read about this table. It is only ever prefetched, so it may be stale.
  mutable std::span<const std::byte> companion;

  // Without quotes. An attribute path reads ADDR.ZIP.
  std::string column_name(std::uint16_t id) const;
};

class reader_memory {
 public:
  reader_memory() { forget(); }

  // Call between statements only.
  void trim() {
    if (weight_ > weight_max) forget();
  }

  table_memory& table(std::string_view scope, std::string_view quoted_name) {
    return *(last_ = &find_table(scope, quoted_name));
  }
  table_memory* last_table(std::string_view scope) const {
    return last_ != nullptr && scan::same_text(last_->scope, scope) ? last_ : nullptr;
  }
  std::uint16_t column(table_memory& table, std::string_view quoted_name);
  std::uint16_t mask_id(std::string_view mask);
  std::string_view mask(std::uint16_t id) const { return masks_[id]; }

  void learn_shape(scan::column_prediction& column, std::string_view opening, std::string_view closing,
                   const item& value);
  const scan::value_shape* shapes() const { return shapes_.data(); }

  // Changes whenever mask ids start again.
  std::uint64_t generation() const { return generation_; }

 private:
  static constexpr std::size_t weight_max = std::size_t{32} << 20;

  table_memory& find_table(std::string_view scope, std::string_view quoted_name);
  void forget();

  std::unordered_multimap<std::size_t, std::unique_ptr<table_memory>> tables_;
  table_memory* last_ = nullptr;
  std::unordered_map<std::string, std::uint16_t> mask_ids_;
  std::vector<std::string_view> masks_;
  std::string mask_key_;
  std::vector<scan::value_shape> shapes_;
  std::size_t weight_ = 0;  // Roughly the bytes held, here and in callers' caches for the same tables.
  std::uint64_t serial_ = 0;
  std::uint64_t generation_ = 0;
};

}  // namespace redoflow::grammar
