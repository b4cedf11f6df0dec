#include "pipeline/sources/kafka/table_versions.hpp"

#include <fmt/format.h>

#include <thread>

#include "pipeline/base/archive.hpp"

namespace redoflow::kafka {

note_library::entry& note_library::find(std::string_view id) {
  if (const auto known = entries_.find(id); known != entries_.end()) return known->second;
  const auto refuse = [&](std::string_view cause) {
    return run_failure(fmt::format(
        "Kafka: the table definition {} in {} {}. Cure: publish the rows again under a new prefix, with the "
        "workers' version of redoflow.",
        id, reader_.name(), cause));
  };
  // It was committed with the row, but a commit does not reach all partitions at the same moment.
  for (const deadline limit(std::chrono::seconds(30)); !unopened_.contains(id);) {
    if (const message_ptr message = reader_.next()) {
      unopened_.emplace(key_of(*message), value_of(*message));
    } else if (limit.has_passed()) {
      throw refuse("is missing");
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  try {
    const auto bytes = unopened_.extract(unopened_.find(id));
    return entries_.emplace(id, entry{table_note::of(bytes.mapped())}).first->second;
  } catch (const damaged_state&) {
    throw refuse("cannot be read");
  }
}

void note_library::install(entry& wanted) {
  const table_note& note = wanted.note;
  const std::shared_ptr<const table> current = tables_.find(note.name);
  if (note.definition ? current && current == wanted.installed : !current) return;
  ++version_;
  if (!note.definition) return tables_.erase(note.name);
  // A renamed table must be found by its object id under this name only.
  for (const std::uint64_t id : note.definition->object_ids) {
    const std::shared_ptr<const table> other = tables_.find_object(note.name.pdb, id);
    if (other && other->name != note.name) tables_.erase(other->name);
  }
  tables_.put(*note.definition);
  wanted.installed = tables_.find(note.name);
}

}  // namespace redoflow::kafka
