// Oracle's data types: their synonyms, their default sizes, and the room they take in a stored row.
#pragma once

#include "grammar/ddl.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

// Gives `target` the type, precision and scale that Oracle's dictionary would show for `declared`.
void set_type(column& target, const grammar::ddl::data_type& declared);

// An object type is stored as one column for each attribute, and DDL does not say how many there are.
bool has_object_type(const column& candidate);

// LONG or LONG RAW.
bool is_long(const column& candidate);

// A longer VARCHAR2, NVARCHAR2 or RAW is an extended string, which Oracle stores like a LOB.
inline constexpr int short_string_bytes_max = 4000;
bool may_be_extended(const column& candidate);

}  // namespace redoflow
