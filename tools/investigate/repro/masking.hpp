#pragma once

namespace redoflow::repro {

// What a case hides. User names and times count as values.
enum class masking { nothing, values, values_and_names };

}  // namespace redoflow::repro
