// Turns what a sink receives from packed::choose_format() back into events, in order.
//
// One reader must see the whole of one run's output. It allocates only for a table, column or DDL that is
// new. Its relations, and the order of their columns, do not depend on how the run's threads shared the work.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "pipeline/sinks/in_process/entries.hpp"
#include "redoflow/pipeline.hpp"

namespace redoflow::packed {

class reader {
 public:
  // Takes the bytes of one sink::write, and does not copy them.
  void feed(std::string_view bytes) { in_ = unpacker(bytes); }
  bool has_next() const { return !in_.empty(); }

  // Null when those bytes are used up. An event is valid until the next call, and while the bytes are.
  const stream_event* next();

 private:
  using name_key = std::tuple<std::string, std::string, std::string>;
  template <typename Value>
  using by_name = std::map<name_key, Value, std::less<>>;

  struct known_table : relation {
    std::size_t defined = 0;
    std::unordered_map<std::string, std::uint16_t> undefined;  // Indexes into `columns`.
  };
  struct slot_state {
    known_table* table = nullptr;
    std::vector<std::uint16_t> undefined;  // By their numbers in this batch, less `defined`.
  };

  void read_schema();
  void read_table();
  void read_column();
  void read_change();
  void read_ddl();
  field read_field(const slot_state& slot);

  unpacker in_;
  stream_event event_;
  by_name<std::shared_ptr<const table>> definitions_;
  by_name<known_table> tables_;
  std::uint64_t serial_ = 0;
  std::vector<slot_state> slots_;
  table_name name_;
  column column_;
  std::vector<field> fields_;
  std::vector<std::uint16_t> changed_;
};

}  // namespace redoflow::packed
