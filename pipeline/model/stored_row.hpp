// A row in a state folder: member by member, so that its layout in memory is free to change.
#pragma once

#include "pipeline/base/archive.hpp"
#include "pipeline/base/byte_buffer.hpp"
#include "pipeline/model/row.hpp"

namespace redoflow {

// All but `file`, which is a number only within one run.
void write_stored_row(archive_writer& archive, const row& source);

// The row is in `room`. Throws damaged_state.
row& read_stored_row(archive_reader& archive, byte_buffer& room);

}  // namespace redoflow
