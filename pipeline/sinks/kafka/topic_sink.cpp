#include "pipeline/sinks/kafka/topic_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/clients/rdkafka/topic_names.hpp"
#include "pipeline/sinks/kafka/message_format.hpp"

namespace redoflow::kafka {
namespace {

constexpr int raw_partitions_by_default = 16;
constexpr std::size_t held_max = 4 << 20;
constexpr std::chrono::milliseconds commit_interval{500};
// The most that a broker grants by default. One source transaction has to fit into it.
constexpr std::chrono::minutes transaction_timeout{15};

template <typename Take>
void for_each_message(std::string_view frames, Take take) {
  for (frame_reader reader(frames); !reader.at_end();) {
    reader.kind();
    take(reader.message());
  }
}

}  // namespace

topic_sink::topic_sink(settings chosen, run_options& options, const output_mark& last_mark)
    : settings_(std::move(chosen)),
      is_raw_(options.formatting.format == output_format::raw),
      producer_(settings_, position_topic(settings_.target.prefix, is_raw_), transaction_timeout) {
  const std::string& prefix = settings_.target.prefix;
  if (is_raw_) {
    producer_.topics().open(dictionary_topic(prefix), 1, {{"cleanup.policy", "compact"}});
    producer_.topics().open(raw_topic(prefix),
                            settings_.partitions > 0 ? settings_.partitions : raw_partitions_by_default,
                            {{"cleanup.policy", "delete"}});
  }
  if (options.mode == run_mode::replay && !options.assume_committed) {
    log_.emplace(settings_, producer_, position_topic(prefix, is_raw_));
    repeats_.emplace(settings_, *log_);
    committed_scn_ = log_->highest_scn();
    if (last_mark.bytes > (last_mark.path == mark().path ? committed_scn_ : 0)) {
      throw run_failure(fmt::format(
          "Kafka: the state folder has gone past changes that {} does not have, so the topics would lack "
          "them. Cure: give the output that the state was made with, or start with a new --state.",
          log_->name()));
    }
  } else {
    settings_.warn(
        "Kafka: without commits there is no position, so a rerun publishes every change again, or with "
        "--state those since its last checkpoint.");
  }
  encode_as_messages(options, prefix, &notes_);
}

void topic_sink::write(std::string_view frames) {
  for (frame_reader reader(frames); !reader.at_end();) {
    const char* const start = reader.place();
    switch (reader.kind()) {
      case frame_kind::message:
        if (producer_.is_oversized(reader.message())) holds_oversized_ = true;
        held_.append({start, reader.place()});
        break;
      case frame_kind::key_move: keys_.follow(reader); break;
      case frame_kind::position: end_change(reader.position()); break;
      case frame_kind::transaction_end: end_transaction(); break;
    }
  }
  if (commit_due_.has_passed()) commit();
}

void topic_sink::end_change(const change_position& change) {
  const bool is_oversized = std::exchange(holds_oversized_, false);
  if (repeats_ && !repeats_->is_new(change)) {
    held_.truncate(judged_end_);
    repeated_rows_ += change.emitted_rows;
    return;
  }
  judged_end_ = held_.size();
  if (!is_streaming_ && (is_oversized || held_.size() > held_max)) {
    commit();
    is_streaming_ = true;
  }
  if (is_streaming_) send_held();
  if (!repeats_) end_transaction();
}

void topic_sink::end_transaction() {
  const receipt made = repeats_ ? repeats_->end_transaction() : receipt{};
  if (judged_end_ == 0 && !is_streaming_) {
    // What is held is a repeat's `commit` marker, or else opens the run and waits for its first change.
    if (repeated_rows_ > 0) held_.clear();
    return;
  }
  send_held();
  if (log_) log_->add(made);
  is_whole_ = true;
  if (std::exchange(is_streaming_, false)) commit();
}

void topic_sink::send_held() {
  // A topic that cannot be made must stop the run before any of this is sent.
  for_each_message(held_.view(), [&](const outgoing& each) { producer_.prepare(each.topic); });
  if (!producer_.is_in_transaction()) commit_due_ = deadline(commit_interval);
  is_whole_ = false;
  for_each_message(held_.view(), [&](const outgoing& each) {
    if (is_raw_) send_note(each.header_value.substr(0, note_id_size));
    producer_.send(each);
  });
  held_.clear();
  judged_end_ = 0;
}

void topic_sink::send_note(std::string_view id) {
  if (sent_notes_.contains(id)) return;
  producer_.send({routing::by_key, dictionary_topic(settings_.target.prefix), id, notes_.bytes_of(id)});
  sent_notes_.emplace(id);
}

void topic_sink::commit() {
  if (is_streaming_) return;
  is_whole_ = false;
  if (log_) log_->flush();
  producer_.commit();
  is_whole_ = true;
  if (log_) committed_scn_ = log_->highest_scn();
}

std::optional<output_mark> topic_sink::sync() {
  commit();
  return mark();
}

output_mark topic_sink::mark() const {
  return log_ ? output_mark{"kafka:" + log_->name(), committed_scn_} : output_mark{};
}

void topic_sink::finish(run_result& result) {
  // The writer says this of every output, and here it is never so.
  constexpr std::string_view cut_short = " The output ends inside this transaction.";
  if (result.failure && result.failure->ends_with(cut_short))
    result.failure->resize(result.failure->size() - cut_short.size());
  try {
    if (is_whole_) commit();
  } catch (const std::runtime_error& error) {
    result.failure = result.failure ? *result.failure + " " + error.what() : error.what();
  }
  producer_.abort();
  const std::uint64_t repeated = std::min(repeated_rows_, result.totals[counter::emitted]);
  result.totals[counter::emitted] -= repeated;
  result.totals[counter::filtered] += repeated;
  result.totals[counter::rows_repeated] += repeated;
}

std::string topic_sink::whereabouts() const {
  if (!log_) return {};
  if (committed_scn_ == 0) return " No transaction is known to be committed in Kafka.";
  return fmt::format(" Kafka has committed only whole transactions, as far as SCN {}.", committed_scn_);
}

}  // namespace redoflow::kafka
