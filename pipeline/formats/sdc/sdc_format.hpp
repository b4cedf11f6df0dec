// StreamSets Data Collector's record stream, as its Oracle CDC origin writes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/formats/json/plain_keys.hpp"
#include "pipeline/formats/record_format.hpp"
#include "pipeline/formats/sdc/sdc_fields.hpp"
#include "pipeline/formats/sdc/sdc_header.hpp"

namespace redoflow {

class sdc_format final : public record_format {
 public:
  sdc_format(format_options options, std::string_view db_time_zone, const selection& wanted,
             const scan::kernel& kernel);

  void write_start(const dictionary& tables, byte_buffer& out) override;
  void write_change(const origin& from, const record& change, std::string_view row_id,
                    byte_buffer& out) override;
  void write_ddl(const origin& from, const ddl_outcome& ddl, const table* after, byte_buffer& out) override;
  // STARTUP and the DDL's events have told the columns.
  void write_schema(const table_name& /*name*/, const table& /*definition*/, byte_buffer& /*out*/) override {}
  void write_marker(std::string_view /*op*/, const commit_facts& /*commit*/, byte_buffer& /*out*/) override {}

 private:
  struct table_columns {
    std::uint64_t serial = 0;
    std::vector<sdc_column> columns;
  };

  const sdc_column* columns_of(const relation& table);
  void choose_fields(const record& change);
  std::size_t begin_record(byte_buffer& out) const;
  std::string_view source_id(const origin& from);
  void write_attributes(const origin& from, const record& change, std::string_view row_id, json_text& json);
  void write_sizes(const record& change, const sdc_column* columns, json_text& json) const;
  void add_time(const row& source, json_text& json);
  void end_event(std::string_view type, std::int64_t seconds, const table_name& name, const table* definition,
                 std::size_t start, json_text& json);

  format_options options_;
  const selection& wanted_;
  const scan::kernel& kernel_;
  database_clock clock_;
  sdc_header header_;
  sdc_fields fields_;
  plain_keys keys_;
  std::vector<table_columns> tables_;  // By relation::slot.
  std::vector<const field*> chosen_;   // The current record's fields.
  std::vector<const field*> unavailable_;
  std::vector<std::uint8_t> is_assigned_;
  std::string text_;
};

}  // namespace redoflow
