#include "pipeline/sources/oracle/logminer/position.hpp"

#include <algorithm>
#include <limits>

#include "pipeline/base/archive.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow::capture {

void fields(auto& archive, taken_record& it) { archive(it.of, it.record); }
void fields(auto& archive, named_objects& it) {
  archive(it.schema, it.name, it.ids, it.has_one_id, it.known_from, it.renamed_by);
}
void fields(auto& archive, joining_table& it) {
  archive(it.schema, it.name, it.at, it.mined_from, it.needs_rows, it.needs_truncate, it.scn, it.time,
          it.fingerprint, it.last_row_id, it.last_transaction);
  archive_reader::require(it.at <= joining_table::stage::joined);
}
void fields(auto& archive, position& it) {
  archive(it.dictionary_scn);
  archive(it.of.database_id, it.of.reset_scn, it.of.reset_time, it.is_committed_only, it.tables,
          it.excluded_tables);
  archive(it.start_scn, it.next_scn, it.edge, it.watermark, it.furthest, it.objects, it.joining,
          it.snapshots);
}

position position::from_bytes(std::string_view bytes) {
  try {
    archive_reader archive(bytes);
    auto found = archive.next<position>();
    archive_reader::require(archive.at_end());
    return found;
  } catch (const damaged_state&) {
    throw run_failure("the state's position cannot be read. Cure: start with a new --state and --snapshot.");
  }
}

std::string position::to_bytes() const {
  std::string bytes;
  archive_writer{bytes}(*this);
  return bytes;
}

std::shared_ptr<const start_positions> position::starts() const {
  auto made = std::make_shared<start_positions>();
  made->of_all = start_scn;
  for (const joining_table& each : joining) {
    made->by_table[{each.schema, each.name}] =
        each.at == joining_table::stage::waiting ? std::numeric_limits<std::uint64_t>::max() : each.scn;
  }
  return made;
}

std::uint64_t position::first_change_scn() const {
  return is_committed_only ? std::min(watermark, next_scn) : next_scn;
}

std::uint64_t position::restart_scn() const {
  return dictionary_scn != 0 ? std::min(first_change_scn(), dictionary_scn) : first_change_scn();
}

}  // namespace redoflow::capture
