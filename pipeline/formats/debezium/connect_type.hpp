// Debezium's default mapping of Oracle's types to Kafka Connect's, and their schemas.
#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/formats/json_text.hpp"
#include "redoflow/record.hpp"

namespace redoflow {

enum class connect_type : std::uint8_t {
  string,
  xml,
  json,
  bytes,
  boolean,
  int8,
  int16,
  int32,
  int64,
  decimal,
  variable_decimal,
  decimal_string,
  float32,
  float64,
  millis,
  micros,
  nanos,
  zoned,
  duration,
};

connect_type connect_type_of(const column& described, bool decimals_as_strings);
// For a column that the dictionary lacks.
connect_type connect_type_of(value_kind kind, bool decimals_as_strings);

// A member of a struct's "fields", followed by a comma.
void write_field_schema(const column& described, connect_type type, bool is_optional, json_text& json);

// Ends a struct's schema after its last field. Its name is PREFIX.SCHEMA.TABLE.`role`, made fit for Avro.
void end_struct_schema(std::string_view topic, std::string_view role, bool is_optional, json_text& json);

}  // namespace redoflow
