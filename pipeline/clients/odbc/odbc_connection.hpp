#pragma once

#include <memory>

#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/clients/odbc/login.hpp"

namespace redoflow::capture {

// Makes Oracle's client give UTF-8. Call it before any other thread starts.
void prepare_odbc();

// Throws oracle_error, whose text never holds the password, and run_failure when there is no driver.
std::unique_ptr<connection> connect_by_odbc(const login& as);

}  // namespace redoflow::capture
