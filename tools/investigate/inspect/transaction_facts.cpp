#include "tools/investigate/inspect/transaction_facts.hpp"

#include <utility>

#include "parser/values/calendar.hpp"
#include "pipeline/engine/transaction/transaction.hpp"

namespace redoflow {

std::string wall_time_text(std::int64_t seconds) {
  char text[40];
  return {text, write_timestamp(from_epoch_seconds(seconds), value_kind::date, text)};
}

std::optional<std::int64_t> redo_clock::seconds_of(std::string_view iso_time) {
  if (iso_time != last_text_) {
    last_text_ = iso_time;
    last_seconds_ = wall_.epoch_seconds(iso_time);
  }
  return last_seconds_;
}

redo_point redo_clock::point_of(const row& source) {
  return {{source.file, source.line},
          source.has_scn ? std::optional(source.scn) : std::nullopt,
          seconds_of(source.text(row_text::time))};
}

void transaction_facts::take(const transaction& owner, const row& next, const redo_point& at) {
  if (!std::exchange(has_begun, true)) {
    id = owner.id;
    first = at;
  }
  last = at;
  if (user.empty() && !owner.user.empty()) user = owner.user;
  if (!is_selected_work(next)) return;
  ++rows;
  sql_bytes += next.sql_size;
  if (has_other_tables || next.text(row_text::table).empty()) return;
  if (table.empty()) {
    schema = next.text(row_text::schema);
    table = next.text(row_text::table);
  } else {
    has_other_tables = table != next.text(row_text::table) || schema != next.text(row_text::schema);
  }
}

void transaction_facts::end(const transaction& owner, ending outcome, redo_clock& clock) {
  how = outcome;
  if (how != ending::committed) return;
  if (owner.scn) last.scn = owner.scn;
  if (!owner.time.empty()) last.time = clock.seconds_of(owner.time);
}

std::optional<std::int64_t> transaction_facts::seconds() const {
  if (!first.time || !last.time || *last.time < *first.time) return std::nullopt;
  return *last.time - *first.time;
}

std::optional<std::uint64_t> transaction_facts::scns() const {
  if (!first.scn || !last.scn || *last.scn < *first.scn) return std::nullopt;
  return *last.scn - *first.scn;
}

}  // namespace redoflow
