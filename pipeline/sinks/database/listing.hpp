#pragma once

#include "pipeline/sinks/common/tables/listing.hpp"

namespace redoflow {

inline connector_listing database_listing() {
  return {{"sqlite:", "postgresql://", "postgres://"},
          "database",
          with_table_options({{"PostgreSQL (-o postgresql://...)", "--reader-role",
                               connector_option::kind::text, "NAME", "Only this role may read the changes",
                               commands_with_tables, "--reader-role needs -o postgresql://..."}})};
}

}  // namespace redoflow
