#include "tools/bindings/java/native/reply.hpp"

#include <cstring>
#include <limits>
#include <new>
#include "grammar/scan/short_text.hpp"
#include "tools/bindings/c/change_batch.hpp"

namespace redoflow::java {
namespace {

constexpr std::size_t field_words = 3;
constexpr std::int32_t failed = -1;

}  // namespace

void reply::begin() {
  words_.assign(2, 0);
  text_.clear();
}

void reply::add_words(std::initializer_list<std::int64_t> words) {
  for (const std::int64_t word : words) words_.push_back(static_cast<std::int32_t>(word));
}

void reply::add_text(redoflow_text text) {
  add_words({static_cast<std::int64_t>(text_.size()), static_cast<std::int64_t>(text.size)});
  text_.append({text.data, text.size});
}

// An update's unchanged values share the text of `packed_before`, the fields that were added last.
void reply::add_fields(std::span<const redoflow_field> fields,
                       std::span<const redoflow_field> packed_before) {
  std::size_t most = 0;
  for (const redoflow_field& value : fields) most += value.size;
  char* out = text_.room(most);
  const char* const text = text_.data();
  words_.resize(words_.size() + fields.size() * field_words);
  std::int32_t* word = words_.data() + words_.size() - fields.size() * field_words;
  const std::int32_t* const before = word - packed_before.size() * field_words;
  for (std::size_t i = 0; i < fields.size(); ++i, word += field_words) {
    const redoflow_field& value = fields[i];
    if (i < packed_before.size() && packed_before[i].data == value.data &&
        packed_before[i].size == value.size) {
      word[0] = before[i * field_words];
    } else {
      word[0] = static_cast<std::int32_t>(out - text);
      std::memcpy(out, value.data, c::readable_bytes);
      if (value.size > c::readable_bytes) std::memcpy(out, value.data, value.size);
      out += value.size;
    }
    word[1] = static_cast<std::int32_t>(value.size);
    word[2] = value.column << 8 | value.kind;
  }
  text_.keep(out);
}

void reply::add_change(const redoflow_change& change) {
  if (const redoflow_failure* failure = change.failure) {
    add_words({failed, failure->cause, static_cast<std::int64_t>(failure->offset_bytes)});
    return add_text({failure->message, std::strlen(failure->message)});
  }
  const auto serial = static_cast<std::int64_t>(change.table->serial);
  add_words({change.operation, change.flags, change.table->slot, serial >> 32, serial});
  add_text(change.row_id);
  for (const std::size_t count : {change.before_count, change.after_count, change.changed_count})
    words_.push_back(static_cast<std::int32_t>(count));
  const std::span before(change.before, change.before_count);
  add_fields(before, {});
  add_fields({change.after, change.after_count}, before);
  words_.insert(words_.end(), change.changed, change.changed + change.changed_count);
}

jbyteArray reply::of_changes(JNIEnv* java, std::span<const redoflow_change* const> changes) {
  begin();
  for (const redoflow_change* change : changes) add_change(*change);
  return finish(java);
}

jbyteArray reply::of_table(JNIEnv* java, const redoflow_table& table) {
  begin();
  for (const redoflow_text& name : {table.pdb, table.schema, table.name}) add_text(name);
  add_words({static_cast<std::int64_t>(table.column_count)});
  for (const redoflow_column* column : std::span(table.columns, table.column_count)) {
    add_text(column->name);
    add_text(column->type);
    add_words({column->precision, column->scale, column->nullable, column->key_position});
  }
  return finish(java);
}

jbyteArray reply::finish(JNIEnv* java) {
  const std::size_t words_bytes = words_.size() * sizeof(std::int32_t);
  if (words_bytes + text_.size() > std::numeric_limits<jsize>::max()) throw std::bad_alloc();
  const auto text_start = static_cast<jsize>(words_bytes);
  const auto text_size = static_cast<jsize>(text_.size());
  words_[0] = text_start;
  words_[1] = scan::is_ascii(text_.view()) ? 1 : 0;
  jbyteArray array = java->NewByteArray(text_start + text_size);
  if (array == nullptr) return nullptr;
  java->SetByteArrayRegion(array, 0, text_start, reinterpret_cast<const jbyte*>(words_.data()));
  if (text_size > 0)
    java->SetByteArrayRegion(array, text_start, text_size, reinterpret_cast<const jbyte*>(text_.data()));
  return array;
}

}  // namespace redoflow::java
