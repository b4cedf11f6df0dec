// Avro files of any schema, as JSON values. Bytes are JSON's binary values, and a union is its member.
#pragma once

#include <span>
#include <vector>

#include "pipeline/sinks/lake/data/avro_file.hpp"
#include "pipeline/sinks/lake/tables/lake_table.hpp"

namespace redoflow::lake::avro {

struct json_file {
  // Throws storage_error, std::out_of_range and json::exception.
  static json_file read(const store& files, const std::string& uri);
  // A member that a record lacks is null.
  std::string bytes() const;

  file_metadata metadata;  // It has "avro.schema".
  std::vector<json> records;
};

inline json binary_of(std::string_view bytes) { return json::binary({bytes.begin(), bytes.end()}); }
inline std::string bytes_in(const json& binary) {
  return {binary.get_binary().begin(), binary.get_binary().end()};
}

}  // namespace redoflow::lake::avro
