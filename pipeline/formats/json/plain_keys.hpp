// Keys for the formats that define none: {"NO":71}, with values as in the default record.
#pragma once

#include <span>
#include <string_view>

#include "grammar/scan/kernel.hpp"
#include "pipeline/formats/messages.hpp"
#include "pipeline/model/origin.hpp"
#include "redoflow/record.hpp"

namespace redoflow {

class plain_keys {
 public:
  plain_keys(bool decimals_as_strings, const scan::kernel& kernel)
      : decimals_as_strings_(decimals_as_strings), kernel_(kernel) {}

  // The change is one message. A key that it takes out of use also gets a tombstone.
  void list_change(const origin& from, const record& change, extent value, message_list& into);

 private:
  std::string_view key_in(const record& change, std::span<const field> image, byte_buffer& room) const;

  bool decimals_as_strings_;
  const scan::kernel& kernel_;
  byte_buffer before_;
  byte_buffer after_;
};

}  // namespace redoflow
