// Where a run's messages go. The command line prints them; a library hands them to its caller.
#pragma once

#include <functional>
#include <string_view>

namespace redoflow {

enum class log_level { note, warning, error };

// Any thread may call it.
struct logger {
  std::function<void(log_level, std::string_view)> write = [](log_level, std::string_view) {};

  void note(std::string_view text) const { write(log_level::note, text); }
  void warn(std::string_view text) const { write(log_level::warning, text); }
};

}  // namespace redoflow
