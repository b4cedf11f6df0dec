// The native methods of NativeParser.java, over the C interface. That class lets in one thread at a time, and
// only with a live handle. Text crosses in arrays, since JNI's strings have an encoding of their
// own.
#include <jni.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "grammar/scan/characters.hpp"
#include "grammar/scan/short_text.hpp"
#include "redoflow/redoflow.h"
#include "tools/bindings/c/change_batch.hpp"
#include "tools/bindings/java/native/reply.hpp"

namespace redoflow::java {
namespace {

struct handle {
  std::unique_ptr<redoflow_parser, decltype(&redoflow_free)> parser{redoflow_new(), redoflow_free};
  byte_buffer text;
  std::vector<redoflow_statement> statements;
  const redoflow_change* const* changes = nullptr;
  reply packer;
};

// NOLINTNEXTLINE(performance-no-int-to-ptr): Java can hold a pointer only as a number.
handle& handle_at(jlong address) { return *reinterpret_cast<handle*>(address); }

// The C interface throws nothing, so only this library's own buffers can fail.
template <typename Work>
auto guarded(JNIEnv* java, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception&) {
    if (jclass error = java->FindClass("java/lang/OutOfMemoryError"))
      java->ThrowNew(error, "redoflow has no native memory left, or one statement's values pass 2 GiB");
    return {};
  }
}

std::string copy_of(JNIEnv* java, jbyteArray array) {
  std::string text(java->GetArrayLength(array), '\0');
  java->GetByteArrayRegion(array, 0, static_cast<jsize>(text.size()), reinterpret_cast<jbyte*>(text.data()));
  return text;
}

// Writes at most 3 bytes for each unit. A lone surrogate comes out as bytes that the parser refuses.
char* write_as_utf8(const jchar* in, const jchar* in_end, char* out) {
  constexpr int step = 16;
  while (in != in_end) {
    for (; in_end - in >= step; in += step, out += step) {
      char narrowed[step];
      std::copy_n(in, step, narrowed);
      std::memcpy(out, narrowed, step);
      std::uint64_t bits = 0;
      for (int i = 0; i < step; i += 4) bits |= scan::word_at(reinterpret_cast<const char*>(in + i));
      if ((bits & 0xFF80FF80FF80FF80) != 0) break;
    }
    while (in != in_end && *in < 0x80) *out++ = static_cast<char>(*in++);
    while (in != in_end && *in >= 0x80) {
      const int unit = *in++;
      const bool is_pair = scan::is_high_surrogate(unit) && in != in_end && scan::is_low_surrogate(*in);
      out = scan::write_utf8(is_pair ? scan::join_surrogates(unit, *in++) : unit, out);
    }
  }
  return out;
}

void copy_statements(JNIEnv* java, jcharArray text, jintArray sizes, redoflow_text pdb, handle& into) {
  std::vector<jint> units(java->GetArrayLength(sizes));
  java->GetIntArrayRegion(sizes, 0, static_cast<jsize>(units.size()), units.data());
  into.statements.resize(units.size());
  into.text.clear();
  char* out = into.text.room(3 * std::accumulate(units.begin(), units.end(), std::size_t{0}));
  auto* const first = static_cast<jchar*>(java->GetPrimitiveArrayCritical(text, nullptr));
  if (first == nullptr) throw std::bad_alloc();
  const jchar* in = first;
  for (std::size_t i = 0; i < units.size(); in += units[i++]) {
    const char* const start = std::exchange(out, write_as_utf8(in, in + units[i], out));
    into.statements[i] = {{start, static_cast<std::size_t>(out - start)}, pdb};
  }
  java->ReleasePrimitiveArrayCritical(text, first, JNI_ABORT);
}

}  // namespace
}  // namespace redoflow::java

using namespace redoflow::java;
using redoflow::c::text_of;

extern "C" {

JNIEXPORT jlong JNICALL Java_redoflow_NativeParser_create(JNIEnv* java, jclass) {
  return guarded(java, [] {
    auto made = std::make_unique<handle>();
    if (!made->parser) throw std::bad_alloc();
    return reinterpret_cast<jlong>(made.release());
  });
}

JNIEXPORT void JNICALL Java_redoflow_NativeParser_destroy(JNIEnv*, jclass, jlong address) {
  delete &handle_at(address);
}

JNIEXPORT jbyteArray JNICALL Java_redoflow_NativeParser_message(JNIEnv* java, jclass, jlong address) {
  const char* const message = redoflow_message(handle_at(address).parser.get());
  const auto size = static_cast<jsize>(std::strlen(message));
  jbyteArray array = java->NewByteArray(size);
  if (array != nullptr) java->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(message));
  return array;
}

JNIEXPORT jint JNICALL Java_redoflow_NativeParser_setOption(JNIEnv* java, jclass, jlong address,
                                                            jbyteArray name, jbyteArray value) {
  return guarded(java, [&] {
    return redoflow_set_option(handle_at(address).parser.get(), copy_of(java, name).c_str(),
                               copy_of(java, value).c_str());
  });
}

JNIEXPORT jint JNICALL Java_redoflow_NativeParser_loadDictionary(JNIEnv* java, jclass, jlong address,
                                                                 jbyteArray path) {
  return guarded(java, [&] {
    return redoflow_load_dictionary(handle_at(address).parser.get(), copy_of(java, path).c_str());
  });
}

JNIEXPORT jint JNICALL Java_redoflow_NativeParser_followDdl(JNIEnv* java, jclass, jlong address,
                                                            jbyteArray sql, jbyteArray pdb,
                                                            jbyteArray owner) {
  return guarded(java, [&] {
    return redoflow_follow_ddl(handle_at(address).parser.get(),
                               {text_of(copy_of(java, sql)), text_of(copy_of(java, pdb))},
                               text_of(copy_of(java, owner)));
  });
}

// Puts the packed changes in reply[0], and leaves them in the handle for tableOfChange.
JNIEXPORT jint JNICALL Java_redoflow_NativeParser_parse(JNIEnv* java, jclass, jlong address, jcharArray text,
                                                        jintArray sizes, jbyteArray pdb, jobjectArray reply) {
  return guarded(java, [&] {
    handle& self = handle_at(address);
    const std::string container = copy_of(java, pdb);
    copy_statements(java, text, sizes, text_of(container), self);
    const std::size_t count = self.statements.size();
    const redoflow_status status =
        redoflow_parse(self.parser.get(), self.statements.data(), count, &self.changes);
    if (status != REDOFLOW_OK) return status;
    if (jbyteArray packed = self.packer.of_changes(java, {self.changes, count}))
      java->SetObjectArrayElement(reply, 0, packed);
    return status;
  });
}

JNIEXPORT jbyteArray JNICALL Java_redoflow_NativeParser_tableOfChange(JNIEnv* java, jclass, jlong address,
                                                                      jint index) {
  return guarded(java, [&] {
    handle& self = handle_at(address);
    return self.packer.of_table(java, *self.changes[index]->table);
  });
}

}  // extern "C"
