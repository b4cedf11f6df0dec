#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "pipeline/engine/batch.hpp"

namespace redoflow {

// Where a record comes from: its row, completed by what is known of its transaction.
struct origin {
  const row& source;
  const commit_facts* commit;  // Null in `parse`.
  std::uint32_t seq;

  std::optional<std::uint64_t> commit_scn() const {
    if (commit != nullptr) return commit->scn;
    return source.has_commit_scn ? std::optional(source.commit_scn) : std::nullopt;
  }

  std::optional<xid> transaction_id() const {
    if (commit != nullptr) return commit->id;
    return source.has_xid ? std::optional(source.transaction) : std::nullopt;
  }

  // LogMiner may name the user on only some of a transaction's rows.
  std::string_view user() const {
    const std::string_view own = source.text(row_text::user);
    if (!own.empty() && own != "UNKNOWN") return own;
    return commit != nullptr ? std::string_view(commit->user) : std::string_view();
  }
};

}  // namespace redoflow
