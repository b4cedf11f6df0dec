// Expires an Iceberg table's old snapshots, and deletes the files that no other snapshot has.
#include "pipeline/sinks/lake/tables/iceberg_table.hpp"

namespace redoflow::lake {
namespace {

// Adds the URIs of the snapshot's list, manifests and files. A manifest that is there already is not read
// again.
void add_reachable(const store& files, const json& snapshot, std::set<std::string>& uris) {
  uris.insert(snapshot.at("manifest-list").get<std::string>());
  for (const json& listed : iceberg::read_manifest_list(files, snapshot)) {
    if (!uris.insert(listed.at("manifest_path").get<std::string>()).second) continue;
    for (const json& each : iceberg::read_manifest(files, listed).records) {
      if (each.at("status") != iceberg::deleted)
        uris.insert(each.at("data_file").at("file_path").get<std::string>());
    }
  }
}

}  // namespace

std::map<std::int64_t, std::int64_t> iceberg_table::replacement_times(const json& metadata) {
  std::map<std::int64_t, std::int64_t> times;
  if (!metadata.contains("snapshots") ||
      metadata.value("properties", json::object()).value("gc.enabled", "") == "false")
    return times;
  for (const json& each : metadata["snapshots"]) times[each.at("snapshot-id")] = each.at("timestamp-ms");
  for (const json& each : metadata["snapshots"]) {
    const auto parent = times.find(count_in(each, "parent-snapshot-id"));
    if (parent != times.end())
      parent->second = std::max<std::int64_t>(parent->second, each.at("timestamp-ms"));
  }
  times.erase(count_in(metadata, "current-snapshot-id"));
  for (const json& each : metadata.value("refs", json::object())) times.erase(count_in(each, "snapshot-id"));
  return times;
}

void iceberg_table::expire(std::int64_t before_ms) {
  const iceberg_version whole = catalog_.load(place_, true);
  if (whole.name != version_.name) return;  // The next commit tries again.
  std::set<std::int64_t> expired;
  for (const auto& [id, time] : replacement_times(whole.metadata)) {
    if (time < before_ms) expired.insert(id);
  }
  if (expired.empty()) return;

  // A file passes from a snapshot to its children. So it is enough to ask the kept snapshots that are old
  // enough to have expired descendants, and those whose parents go.
  const json& snapshots = whole.metadata.at("snapshots");
  std::set<std::int64_t> kept;
  for (const json& each : snapshots) {
    if (!expired.contains(each.at("snapshot-id"))) kept.insert(count_in(each, "snapshot-id"));
  }
  std::set<std::string> needed;
  for (const json& each : snapshots) {
    const bool is_at_edge =
        each.at("timestamp-ms") < before_ms || !kept.contains(count_in(each, "parent-snapshot-id"));
    if (is_at_edge && kept.contains(each.at("snapshot-id"))) add_reachable(*store_, each, needed);
  }
  std::set<std::string> all = needed;
  for (const json& each : snapshots) {
    if (expired.contains(each.at("snapshot-id"))) add_reachable(*store_, each, all);
  }

  const json update = {{"action", "remove-snapshots"}, {"snapshot-ids", expired}};
  std::optional<iceberg_version> made = catalog_.commit(
      place_, version_, {{"requirements", requirements()}, {"updates", json::array({update})}});
  if (!made) return;
  take_own_version(*std::move(made), head().at("current-snapshot-id"), head().at("current-schema-id"));
  for (const std::string& uri : all) {
    if (!needed.contains(uri)) remove_if_own(uri);
  }
}

}  // namespace redoflow::lake
