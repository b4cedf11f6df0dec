#include "pipeline/sinks/kafka/position_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/base/archive.hpp"
#include "pipeline/base/file_system.hpp"

namespace redoflow::kafka {

template <typename Archive>
void fields(Archive& archive, receipt& it) {
  archive(it.commit_scn, it.transaction, it.changes, it.digest, it.first_print, it.last_print, it.last_scn,
          it.last_seq);
}

namespace {

constexpr std::string_view page_mark = "redoflow position 1";
constexpr std::size_t page_receipts = 1000;
constexpr std::size_t recent_max = 32 << 10;
constexpr std::size_t older_max = 2 * recent_max;  // Spans a late receipt's distance from its SCN's place.
constexpr std::int64_t few_offsets = 32;

// Only size limits it, so a quiet month does not erase the position.
const std::string& created(producer& output, const std::string& name) {
  output.topics().open(name, 1,
                       {{"cleanup.policy", "delete"},
                        {"retention.ms", "-1"},
                        {"retention.bytes", std::to_string(1 << 30)},
                        {"segment.bytes", std::to_string(128 << 20)}});
  return name;
}

}  // namespace

void receipt::add(const change_position& change) {
  if (changes++ == 0) first_print = change.print;
  commit_scn = change.commit_scn;
  transaction = change.transaction;
  digest = checksum_of({reinterpret_cast<const char*>(&change.print), sizeof change.print}, digest);
  last_print = change.print;
  last_scn = change.scn;
  last_seq = change.seq;
}

void position_log::stretch::add(const receipt& next, std::size_t size_max) {
  entries.push_back({next, std::max(highest(), next.commit_scn)});
  if (entries.size() <= size_max) return;
  highest_before = entries.front().highest;
  entries.pop_front();
}

std::vector<receipt> position_log::stretch::find(std::uint64_t commit_scn, xid transaction) const {
  std::vector<receipt> found;
  auto at = std::partition_point(entries.begin(), entries.end(),
                                 [&](const entry& each) { return each.highest < commit_scn; });
  for (; at != entries.end() && (found.empty() || at->highest == commit_scn); ++at) {
    if (at->kept.commit_scn == commit_scn && at->kept.transaction == transaction) found.push_back(at->kept);
  }
  return found;
}

position_log::position_log(const settings& chosen, producer& output, const std::string& topic_name)
    : producer_(output), reader_(chosen, created(output, topic_name)) {
  const auto [begin, end] = reader_.extent();
  // The last offsets may hold only what was aborted.
  for (std::int64_t from = end, step = few_offsets; from > begin && recent_.entries.empty(); step *= 8) {
    from = std::max(begin, end - step);
    reader_.seek(from);
    while (read_into(recent_, recent_max)) continue;
  }
  if (begin > 0 && recent_.entries.empty()) {
    throw run_failure(fmt::format(
        "Kafka: the broker has deleted the position in {}, so repeats cannot be told from new changes. Cure: "
        "delete that topic, and go on with --from-scn after the last commit that the other topics have.",
        name()));
  }
}

std::optional<position_log::page> position_log::next_page() {
  const message_ptr message = reader_.next();
  if (!message) return std::nullopt;
  try {
    archive_reader archive(value_of(*message));
    archive_reader::require(archive.next<std::string_view>() == page_mark);
    page found;
    archive(found.highest_before, found.receipts);
    archive_reader::require(archive.at_end() && !found.receipts.empty());
    return found;
  } catch (const damaged_state&) {
    throw run_failure(fmt::format(
        "Kafka: offset {} of {} is no position that this version wrote. Cure: choose another prefix.",
        message->offset, name()));
  }
}

bool position_log::read_into(stretch& receipts, std::size_t size_max) {
  const std::optional<page> found = next_page();
  if (!found) return false;
  if (receipts.entries.empty()) receipts.highest_before = found->highest_before;
  for (const receipt& each : found->receipts) receipts.add(each, size_max);
  return true;
}

void position_log::seek_before(std::uint64_t commit_scn) {
  auto [low, high] = reader_.extent();
  while (high - low > few_offsets) {
    const std::int64_t middle = low + (high - low) / 2;
    reader_.seek(middle);
    const std::optional<page> found = next_page();
    (found && found->highest_before < commit_scn ? low : high) = middle;
  }
  reader_.seek(low);
  older_ = {};
}

std::vector<receipt> position_log::find(std::uint64_t commit_scn, xid transaction) {
  if (commit_scn > highest_scn()) return {};
  if (is_recent(commit_scn)) return recent_.find(commit_scn, transaction);
  if (older_.entries.empty() || older_.highest_before >= commit_scn) seek_before(commit_scn);
  for (;;) {
    std::vector<receipt> found = older_.find(commit_scn, transaction);
    const bool is_past = found.empty() ? older_.highest_before >= commit_scn : older_.highest() > commit_scn;
    if (is_past || !read_into(older_, older_max)) return found;
  }
}

void position_log::add(const receipt& made) {
  if (unsent_.receipts.empty()) unsent_.highest_before = highest_scn();
  unsent_.receipts.push_back(made);
  recent_.add(made, recent_max);
  if (unsent_.receipts.size() >= page_receipts) flush();
}

void position_log::flush() {
  if (unsent_.receipts.empty()) return;
  std::string bytes;
  archive_writer{bytes}(page_mark, unsent_.highest_before, unsent_.receipts);
  unsent_.receipts.clear();
  // Without a key it goes to partition 0. The header is for an operator.
  producer_.send({routing::by_key, name(), {}, bytes, "commit_scn", std::to_string(highest_scn())});
}

}  // namespace redoflow::kafka
