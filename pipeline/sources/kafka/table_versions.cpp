#include "pipeline/sources/kafka/table_versions.hpp"

#include <fmt/format.h>

#include "pipeline/base/archive.hpp"

namespace redoflow::kafka {

table_versions::entry& table_versions::find(std::string_view id) {
  if (const auto known = entries_.find(id); known != entries_.end()) return known->second;
  const auto refuse = [&](std::string_view cause) {
    return run_failure(fmt::format(
        "Kafka: the table definition {} in {} {}. Cure: publish the rows again under a new prefix, with the "
        "workers' version of redoflow.",
        id, reader_.name(), cause));
  };
  // It was committed with the row, but a commit does not reach all partitions at the same moment.
  for (backoff retry({std::chrono::seconds(30), broker_retries.first_wait, broker_retries.longest_wait});
       !unopened_.contains(id);) {
    if (const message_ptr message = reader_.next()) {
      unopened_.emplace(key_of(*message), value_of(*message));
    } else if (!retry.wait()) {
      throw refuse("is missing");
    }
  }
  try {
    const auto bytes = unopened_.extract(unopened_.find(id));
    return entries_.emplace(id, entry{table_version::of(bytes.mapped())}).first->second;
  } catch (const damaged_state&) {
    throw refuse("cannot be read");
  }
}

void table_versions::install(entry& wanted) {
  const table_version& version = wanted.version;
  const std::shared_ptr<const table> current = tables_.find(version.name);
  if (version.definition ? current && current == wanted.installed : !current) return;
  ++version_;
  if (!version.definition) return tables_.erase(version.name);
  // A renamed table must be found by its object id under this name only.
  for (const std::uint64_t id : version.definition->object_ids) {
    const std::shared_ptr<const table> other = tables_.find_object(version.name.pdb, id);
    if (other && other->name != version.name) tables_.erase(other->name);
  }
  tables_.put(*version.definition);
  wanted.installed = tables_.find(version.name);
}

}  // namespace redoflow::kafka
