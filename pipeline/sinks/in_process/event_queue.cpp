#include "pipeline/sinks/in_process/event_queue.hpp"

namespace redoflow {

std::size_t event_queue::take(typed_chunk& changes, const chunk_outline& outline) {
  std::swap(filling_.changes, changes);
  scratch& texts = filling_.changes.texts;
  for (const chunk_event& event : outline.events) {
    if (event.what == chunk_event::kind::schema) {
      filling_.others.emplace_back(
          event.at, schema_event{*event.name, visible_part(*event.name, *event.definition, wanted_)});
    } else if (const commit_facts* commit = event.commit) {
      const redo_position at = {commit->scn, commit->scn, commit->id, texts.copy(commit->time),
                                texts.copy(commit->user)};
      event.what == chunk_event::kind::begin ? filling_.others.emplace_back(event.at, begin_event{at})
                                             : filling_.others.emplace_back(event.at, commit_event{at});
    }
  }
  if (!send()) throw output_closed{};
  return 0;
}

void event_queue::put_text(std::string_view text, bool is_warning) {
  if (text.empty()) return;
  const std::string_view kept = filling_.changes.texts.copy(text);
  is_warning ? filling_.others.emplace_back(0, warning_event{kept})
             : filling_.others.emplace_back(0, rejects_event{kept});
  send();
}

// False when the queue is closed.
bool event_queue::send() {
  constexpr std::size_t waiting_max = 4;
  if (filling_.changes.size() == 0 && filling_.others.empty()) return true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closed_ || waiting_.size() < waiting_max; });
  if (is_closed_) return false;
  waiting_.push_back(std::exchange(filling_, {}));
  changed_.notify_all();
  if (spare_.empty()) return true;
  filling_ = std::move(spare_.back());
  spare_.pop_back();
  return true;
}

const stream_event* event_queue::next() {
  if (!has_next()) {
    taken_.changes.clear();
    taken_.others.clear();
    next_change_ = next_other_ = 0;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_ready(); });
    if (waiting_.empty()) return nullptr;
    spare_.push_back(std::exchange(taken_, std::move(waiting_.front())));
    waiting_.pop_front();
    changed_.notify_all();
  }
  if (next_other_ < taken_.others.size() && taken_.others[next_other_].first <= next_change_) {
    const stream_event& other = taken_.others[next_other_++].second;
    if (const auto* schema = std::get_if<schema_event>(&other))
      relations_.announce(schema->name, schema->definition);
    return &other;
  }
  const std::size_t index = next_change_++;
  if (index == taken_.changes.changes.size()) return &(event_ = *taken_.changes.ddl);
  return &(event_ = relations_.resolve(taken_.changes, index));
}

bool event_queue::wait(std::chrono::milliseconds patience) {
  if (has_next()) return true;
  std::unique_lock lock(mutex_);
  return is_ready() ||
         (patience.count() > 0 && changed_.wait_for(lock, patience, [&] { return is_ready(); }));
}

void event_queue::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

}  // namespace redoflow
