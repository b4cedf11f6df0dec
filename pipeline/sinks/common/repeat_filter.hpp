// Tells, change by change, what the topics have already.
//
// Nothing is dropped on trust. A transaction at or below the position must have a receipt, and its changes
// must add up to it. What follows them is new only while no later commit is out: a transaction that was cut
// between two inputs. Where only one end of a receipt can be checked there is a warning; all else is refused.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "pipeline/sinks/kafka/position_log.hpp"

namespace redoflow::kafka {

// Every call throws run_failure.
class repeat_filter {
 public:
  repeat_filter(const settings& chosen, position_log& log) : settings_(chosen), log_(log) {}

  bool is_new(const change_position& change);
  // Gives the receipt for what was new of it, which may be nothing.
  receipt end_transaction();

 private:
  enum class phase {
    outside,
    between_pieces,
    in_piece,     // Since its first change.
    seeking_end,  // The input starts inside a piece, or has changes that the topics lack.
    publishing,
  };

  void begin_transaction();
  void choose_piece();
  void end_piece(std::size_t index);
  void warn_of_part();
  [[noreturn]] void refuse(std::string_view cause) const;

  const settings& settings_;
  position_log& log_;
  phase phase_ = phase::outside;
  change_position change_;
  std::vector<receipt> pieces_;
  std::size_t next_piece_ = 0;
  receipt seen_;                // Since the phase began.
  bool has_caught_up_ = false;  // This input has come to the newest receipt, or past it.
  bool warned_of_part_ = false;
  bool warned_of_order_ = false;
};

}  // namespace redoflow::kafka
