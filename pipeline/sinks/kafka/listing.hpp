#pragma once

#include <string_view>

#include "pipeline/model/connector.hpp"

namespace redoflow {

inline connector_listing kafka_sink_listing() {
  using enum connector_option::kind;
  constexpr std::string_view heading = "Kafka (-o kafka://HOST:PORT/PREFIX)";
  constexpr std::string_view misplaced = "the --kafka options need -o kafka://HOST:PORT/PREFIX";
  return {{"kafka://"},
          "kafka_sink",
          {{heading, "--kafka-properties", file, "FILE", "librdkafka's properties, one NAME=VALUE a line",
            in_all_runs, misplaced},
           {heading, "--kafka-property", assignments, "NAME=VALUE", "One more; repeatable", in_all_runs,
            misplaced},
           {heading, "--kafka-partitions", number, "N",
            "Of new topics (the broker's default; 16 for raw rows)", in_all_runs, misplaced, 10'000}}};
}

}  // namespace redoflow
