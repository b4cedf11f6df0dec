// An XID as an option spells it.
#pragma once

#include <string>
#include <string_view>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/redo/xid_text.hpp"

namespace redoflow::cli {

// 16 hex digits, or three numbers as in V$TRANSACTION: "10.27.4660". Throws usage_error.
inline xid read_xid(std::string_view option, std::string_view text) {
  if (const std::optional<xid> id = read_hex_xid(text)) return *id;
  if (const std::optional<xid> id = read_dotted_xid(text)) return *id;
  throw usage_error(std::string(option) +
                    ": expected 16 hex digits, or USN.SLOT.SQN with the first two up to 65535, not '" +
                    std::string(text) + "'");
}

}  // namespace redoflow::cli
