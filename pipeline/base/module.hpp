// Parts of the program that link large libraries are modules, which it loads only when a run needs them.
#pragma once

#include <string_view>

namespace redoflow {

// Gives the address of `symbol` in the module redoflow-NAME.so, which stays loaded. Throws usage_error.
const void* load_from_module(std::string_view name, const char* symbol);

}  // namespace redoflow
