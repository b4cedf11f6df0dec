// The description of a synthetic workload. Equal specs give equal bytes on every platform.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow::workload {

constexpr int columns_max = 4096;  // Oracle's own limit.
constexpr int tables_max = 10000;

// Relative weights.
struct operation_mix {
  int inserts = 50;
  int updates = 35;
  int deletes = 15;
};

struct spec {
  std::string name;
  int tables = 1;
  int columns = 10;
  bool varying_widths = false;   // `columns` is then the width of the widest table.
  bool varying_subsets = false;  // Most statements leave out columns, each its own choice.
  bool non_ascii = false;
  bool long_text = false;    // Only strings of 200 to 2000 bytes, and no NULL.
  bool row_id_terms = true;  // False is LogMiner's NO_ROWID_IN_STMT.
  operation_mix mix;
  std::uint64_t seed = 1;
};

// narrow, wide, text and mixed.
const std::vector<std::string>& spec_names();

// Each of these throws std::invalid_argument with a message for the user.
spec named_spec(std::string_view name);
void validate(const spec& workload);
operation_mix parse_mix(std::string_view text);   // "50,35,15"
std::uint64_t parse_size(std::string_view text);  // "4096", "64K", "30M", "2G"; powers of 1024

}  // namespace redoflow::workload
