#pragma once

#include "pipeline/model/connector.hpp"

namespace redoflow {

inline connector_listing kafka_source_listing() {
  return {{"kafka://"},
          "kafka_source",
          {{"Kafka (-o kafka://HOST:PORT/PREFIX)", "--stop-when-idle", connector_option::kind::duration,
            "DURATION", "End a worker that has had no rows to read for this long", in_parse,
            "--stop-when-idle needs a kafka:// input"}}};
}

}  // namespace redoflow
