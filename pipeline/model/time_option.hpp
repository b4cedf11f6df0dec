#pragma once

#include <string>
#include <string_view>

namespace redoflow {

// --from-time or --to-time as ISO 8601; empty stays empty. A date alone means its whole day. Throws
// usage_error.
std::string read_time_option(const std::string& text, std::string_view option, bool is_end);

}  // namespace redoflow
