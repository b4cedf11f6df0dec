// A connection on which no call can hang.
//
// Over a dead link a driver's calls block for good: logging in, cancelling and closing too. So they run on a
// thread of their own, and a caller who gives up leaves that thread behind.
#pragma once

#include <memory>

#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/clients/odbc/login.hpp"

namespace redoflow {
class stop_signal;
}

namespace redoflow::capture {

// This and every later call throw oracle_error after the login's timeout, and stop_signal::stopped after
// `stop`, which may be null. Either ends the connection's use.
std::unique_ptr<connection> connect_watched(const login& as, const stop_signal* stop);

}  // namespace redoflow::capture
