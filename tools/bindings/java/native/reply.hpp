// Packs results into one array for Java: 32-bit words in the machine's order, then the text that they point
// to. Reply.java reads it, and states the layout.
#pragma once

#include <jni.h>

#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/base/byte_buffer.hpp"
#include "redoflow/redoflow.h"

namespace redoflow::java {

class reply {
 public:
  // Each gives null when Java has an exception pending, and throws std::bad_alloc past the size of an array.
  jbyteArray of_changes(JNIEnv* java, std::span<const redoflow_change* const> changes);
  jbyteArray of_table(JNIEnv* java, const redoflow_table& table);

 private:
  void begin();
  void add_change(const redoflow_change& change);
  void add_fields(std::span<const redoflow_field> fields, std::span<const redoflow_field> packed_before);
  void add_words(std::initializer_list<std::int64_t> words);
  void add_text(redoflow_text text);
  jbyteArray finish(JNIEnv* java);

  std::vector<std::int32_t> words_;
  byte_buffer text_;
};

}  // namespace redoflow::java
