// Values as Kafka Connect's JsonConverter writes and reads them.
#pragma once

#include "pipeline/formats/debezium/connect_type.hpp"
#include "pipeline/model/options.hpp"

namespace redoflow {

class connect_values {
 public:
  explicit connect_values(const format_options& options)
      : has_schemas_(options.connect_schemas), unavailable_(options.unavailable) {}

  // `type` is that of the column, or of the value's kind, or a string. Throws unfit_value.
  void write(const field& value, const column& described, connect_type type, json_text& json) const;
  // Debezium's stand-in for a value that the redo lacks.
  static void write_placeholder(const column& described, connect_type type, json_text& json);

 private:
  void write_rare(const field& value, const column& described, connect_type type, json_text& json) const;

  bool has_schemas_;
  unavailable_policy unavailable_;
};

bool is_large_object(column_type type);

}  // namespace redoflow
