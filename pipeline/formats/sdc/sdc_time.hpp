// Times as java.util.Date counts them, which is what an SDC record's DATETIME becomes.
#pragma once

#include <cstdint>

#include "pipeline/formats/epoch_time.hpp"

namespace redoflow {

struct java_date {
  std::int64_t seconds = 0;  // From 1970.
  int nanosecond = 0;
};

// The instant that a JVM in the database's zone shows with the fields of this date or timestamp. Throws
// record_format::unfit when there is none.
java_date java_date_of(const field& value, const column& described, database_clock& clock);

}  // namespace redoflow
