#include "pipeline/engine/transaction/age_limit.hpp"

#include "pipeline/model/conversions.hpp"

namespace redoflow {

std::optional<std::int64_t> age_limit::seconds_of(const row& source) {
  const std::string_view time = source.text(row_text::time);
  if (time == last_time_) return last_seconds_;
  last_time_ = time;
  if (time.size() != std::string_view("2031-07-09T18:05:42").size()) return last_seconds_ = std::nullopt;
  return last_seconds_ = epoch_seconds(to_timestamp(time));
}

void age_limit::add(transaction& opened) {
  if (most_ && opened.started && !opened.scn && !opened.is_expired && !opened.may_repeat)
    by_start_.emplace(*opened.started, opened.first_arrival, &opened);
}

void age_limit::remove(transaction& ended) {
  if (most_ && ended.started) by_start_.erase({*ended.started, ended.first_arrival, &ended});
}

transaction* age_limit::first_too_old(const row& next) {
  const std::optional<std::int64_t> now = by_start_.empty() ? std::nullopt : seconds_of(next);
  if (!now) return nullptr;
  const auto& [started, arrival, oldest] = *by_start_.begin();
  return std::chrono::seconds(*now - started) > most_ ? oldest : nullptr;
}

}  // namespace redoflow
