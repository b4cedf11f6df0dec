#include "pipeline/clients/rdkafka/table_version.hpp"

#include <fmt/format.h>

#include "pipeline/base/file_system.hpp"
#include "pipeline/model/stored_dictionary.hpp"

namespace redoflow::kafka {
namespace {

constexpr std::string_view version_signature = "redoflow table 1";

}  // namespace

std::string table_version::bytes() const {
  stored_dictionary stored;
  if (definition) {
    table own = *definition;
    own.name = name;  // It may have been one for any schema or container.
    stored.tables.put(std::move(own));
  }
  std::string out;
  archive_writer archive(out);
  archive(version_signature, name.pdb, name.schema, name.name, ddl.has_value());
  if (ddl) archive(static_cast<std::uint8_t>(ddl->kind), ddl->old_table, ddl->rows_affected);
  stored.write(archive);
  return out;
}

table_version table_version::of(std::string_view bytes) {
  archive_reader archive(bytes);
  archive_reader::require(archive.next<std::string_view>() == version_signature);
  table_version version;
  archive(version.name.pdb, version.name.schema, version.name.name);
  if (archive.next<bool>()) {
    ddl_outcome& ddl = version.ddl.emplace();
    ddl.table = version.name;
    ddl.kind = static_cast<ddl_kind>(archive.next<std::uint8_t>());
    archive(ddl.old_table, ddl.rows_affected);
    archive_reader::require(ddl.kind > ddl_kind::other && ddl.kind <= ddl_kind::rename);
  }
  stored_dictionary stored;
  stored.read(archive);
  version.definition = stored.tables.find(version.name);
  return version;
}

std::string version_shelf::put(const table_version& version) {
  std::string bytes = version.bytes();
  std::string id = fmt::format("{:016X}", checksum_of(bytes));
  const std::scoped_lock lock(mutex_);
  versions_.try_emplace(id, std::move(bytes));
  return id;
}

std::string version_shelf::bytes_of(std::string_view id) const {
  const std::scoped_lock lock(mutex_);
  return versions_.find(id)->second;
}

}  // namespace redoflow::kafka
