// A worker's dictionary, built from the table versions that the raw rows refer to.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "pipeline/base/archive.hpp"
#include "pipeline/clients/rdkafka/table_version.hpp"
#include "pipeline/clients/rdkafka/topic_reader.hpp"

namespace redoflow::kafka {

class table_versions {
 public:
  struct entry {
    table_version version;
    std::shared_ptr<const table> installed;  // The dictionary's own copy, when it was last put there.
  };

  table_versions(const settings& chosen, std::string topic_name) : reader_(chosen, std::move(topic_name)) {}

  // Throws run_failure.
  entry& find(std::string_view id) {
    if (const auto known = entries_.find(id); known != entries_.end()) return known->second;
    const auto refuse = [&](std::string_view cause) {
      return run_failure(
          fmt::format("Kafka: the table definition {} in {} {}. Cure: publish the rows again under a new "
                      "prefix, with the workers' version of redoflow.",
                      id, reader_.name(), cause));
    };
    // The version was committed with its row, but a commit does not reach all partitions at the same moment.
    for (backoff retry({std::chrono::seconds(30), broker_retries.first_wait, broker_retries.longest_wait});
         !unparsed_.contains(id);) {
      if (const message_ptr message = reader_.next()) {
        unparsed_.emplace(key_of(*message), value_of(*message));
      } else if (!retry.wait()) {
        throw refuse("is missing");
      }
    }
    try {
      const auto bytes = unparsed_.extract(unparsed_.find(id));
      return entries_.emplace(id, entry{table_version::of(bytes.mapped())}).first->second;
    } catch (const damaged_state&) {
      throw refuse("cannot be read");
    }
  }

  // Puts the version's definition into the dictionary, or removes the table if the version has none.
  void install(entry& wanted) {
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

  const dictionary& tables() const { return tables_; }
  std::uint64_t version() const { return version_; }

 private:
  topic_reader reader_;
  std::map<std::string, std::string, std::less<>> unparsed_;
  std::map<std::string, entry, std::less<>> entries_;
  dictionary tables_;
  std::uint64_t version_ = 1;
};

}  // namespace redoflow::kafka
