// For a run whose records nobody reads: they are parsed and typed as ever, and then not written.
#pragma once

#include "pipeline/formats/record_format.hpp"

namespace redoflow {

class silent_format : public record_format {
 public:
  void write_change(const origin& /*from*/, const record& /*change*/, std::string_view /*row_id*/,
                    byte_buffer& /*out*/) override {}
  void write_ddl(const origin& /*from*/, const ddl_outcome& /*ddl*/, const table* /*after*/,
                 byte_buffer& /*out*/) override {}
  void write_schema(const table_name& /*name*/, const table& /*definition*/, byte_buffer& /*out*/) override {}
  void write_marker(std::string_view /*op*/, const commit_facts& /*commit*/, byte_buffer& /*out*/) override {}
};

}  // namespace redoflow
