// When the current rows are brought up to date with the journal.
#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <optional>
#include <string>

namespace redoflow::tabular {

class merge_schedule {
 public:
  using clock = std::chrono::system_clock;

  merge_schedule() = default;  // With each commit.
  explicit merge_schedule(std::chrono::milliseconds interval) : interval_(interval) {}
  // Cron's five fields, or six that start with the second, in the machine's time zone. Throws usage_error.
  explicit merge_schedule(const std::string& cron);

  clock::time_point next_after(clock::time_point now) const;

 private:
  struct calendar {
    std::array<std::bitset<64>, 6> fields;  // Second, minute, hour, day, month and weekday.
    bool takes_either_day = false;          // Both kinds of day are restricted, and then one will do.
  };

  std::chrono::milliseconds interval_{0};
  std::optional<calendar> calendar_;
};

}  // namespace redoflow::tabular
