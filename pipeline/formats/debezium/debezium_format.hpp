// The change events of Debezium's Oracle connector, as Kafka Connect's JsonConverter writes them.
#pragma once

#include <string>
#include <string_view>

#include "pipeline/formats/debezium/debezium_images.hpp"
#include "pipeline/formats/debezium/debezium_source.hpp"
#include "pipeline/formats/record_format.hpp"

namespace redoflow {

class debezium_format final : public record_format {
 public:
  debezium_format(format_options options, std::string_view db_time_zone, const selection& wanted,
                  const scan::kernel& kernel);

  void write_change(const origin& from, const record& change, std::string_view row_id,
                    byte_buffer& out) override;
  bool has_record_for(ddl_kind kind) const override {
    return kind == ddl_kind::truncate && options_.include_truncates;
  }
  void write_ddl(const origin& from, const ddl_outcome& ddl, const table* after, byte_buffer& out) override;
  void write_schema(const table_name& /*name*/, const table& /*definition*/, byte_buffer& /*out*/) override {}
  void write_marker(std::string_view /*op*/, const commit_facts& /*commit*/, byte_buffer& /*out*/) override {}

 private:
  // What the envelopes of one change share.
  struct event {
    const origin& from;
    std::string_view schema;
    const table_name& table;
    std::string_view row_id;
    debezium_images& images;
  };

  bool wants_keys() const { return options_.include_keys || messages_ != nullptr; }
  extent write_envelope(const event& about, std::string_view op, std::string_view key, byte_buffer& out);
  void write_envelope_schema(const event& about, json_text& json);
  std::string_view key_of(const event& about, image_side side, byte_buffer& room);
  std::string_view topic_of(const event& about);

  format_options options_;
  const selection& wanted_;
  const scan::kernel& kernel_;
  debezium_images images_;
  debezium_source source_;
  byte_buffer old_key_;
  byte_buffer new_key_;
  std::string topic_;
};

}  // namespace redoflow
