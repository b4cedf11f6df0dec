#include "pipeline/formats/arrow/array.hpp"

#include <utility>

namespace redoflow::columnar {

array::array(std::string name, std::string format, layout kind, std::vector<array> parts)
    : children(std::move(parts)), name_(std::move(name)), format_(std::move(format)), layout_(kind) {}

array array::fixed(std::string name, std::string format, std::size_t width) {
  array made(std::move(name), std::move(format), layout::fixed);
  made.width_ = width;
  return made;
}

array array::booleans(std::string name) { return {std::move(name), "b", layout::bits}; }
array array::texts(std::string name) { return {std::move(name), "u", layout::bytes}; }
array array::binaries(std::string name) { return {std::move(name), "z", layout::bytes}; }
array array::flags(std::string name) { return booleans(std::move(name)).never_null(); }

array array::structure(std::string name, std::vector<array> fields) {
  return {std::move(name), "+s", layout::structure, std::move(fields)};
}

array array::text_lists(std::string name) {
  return array(std::move(name), "+l", layout::list, {texts("item")}).never_null();
}

array array::text_maps(std::string name) {
  const array entries = structure("entries", {texts("key").never_null(), texts("value")}).never_null();
  return array(std::move(name), "+m", layout::list, {entries}).never_null();
}

array array::never_null() && {
  is_nullable_ = false;
  return std::move(*this);
}

void array::add_to_list(std::size_t row, std::string_view text) {
  start_row(row, item_count_);
  children[0].set_bytes(item_count_++, text);
}

void array::add_to_map(std::size_t row, std::string_view key, std::string_view text) {
  start_row(row, item_count_);
  children[0].children[0].set_bytes(item_count_, key);
  children[0].children[1].set_bytes(item_count_++, text);
}

void array::finish(std::size_t rows) {
  length_ = rows;
  validity_.resize(rows / 8 + 1);
  if (layout_ == layout::fixed) values_.resize(rows * width_);
  if (layout_ == layout::bits) values_.resize(rows / 8 + 1);
  if (layout_ == layout::bytes) start_row(rows, values_.size());
  if (layout_ == layout::list) start_row(rows, item_count_);
  values_.reserve(1);  // Some readers refuse a null buffer, even an empty one.
  for (array& child : children) child.finish(layout_ == layout::list ? item_count_ : rows);
}

bool array::has_same_type(const array& other) const {
  return name_ == other.name_ && format_ == other.format_ &&
         std::equal(children.begin(), children.end(), other.children.begin(), other.children.end(),
                    [](const array& left, const array& right) { return left.has_same_type(right); });
}

std::vector<const void*> array::buffers() const {
  std::vector<const void*> all = {null_count() == 0 ? nullptr : validity_.data()};
  if (layout_ == layout::bytes || layout_ == layout::list) all.push_back(offsets_.data());
  if (layout_ != layout::list && layout_ != layout::structure) all.push_back(values_.data());
  return all;
}

}  // namespace redoflow::columnar
