#include "pipeline/formats/arrow/c_interface.hpp"

#include <utility>

namespace redoflow::columnar {
namespace {

constexpr std::int64_t nullable_flag = 2;

// A reader may move a child out, which it marks by clearing the child's `release`.
template <typename Exported>
struct child_list {
  explicit child_list(std::size_t count) : items(count) {
    for (Exported& each : items) pointers.push_back(&each);
  }
  child_list(const child_list&) = delete;
  child_list& operator=(const child_list&) = delete;
  ~child_list() {
    for (Exported& each : items) {
      if (each.release != nullptr) each.release(&each);
    }
  }

  std::vector<Exported> items;
  std::vector<Exported*> pointers;
};

struct schema_parts {
  explicit schema_parts(const array& source)
      : format(source.format()), name(source.name()), children(source.children.size()) {}

  std::string format;
  std::string name;
  child_list<c_schema> children;
};

struct array_parts {
  explicit array_parts(std::shared_ptr<const array> whole)
      : source(std::move(whole)), buffers(source->buffers()), children(source->children.size()) {}

  std::shared_ptr<const array> source;
  std::vector<const void*> buffers;
  child_list<c_array> children;
};

template <typename Parts, typename Exported>
void release(Exported* exported) {
  delete static_cast<Parts*>(exported->private_data);
  exported->release = nullptr;
}

}  // namespace

c_schema export_schema(const array& source) {
  auto parts = std::make_unique<schema_parts>(source);
  for (std::size_t i = 0; i < source.children.size(); ++i)
    parts->children.items[i] = export_schema(source.children[i]);
  return {.format = parts->format.c_str(),
          .name = parts->name.c_str(),
          .flags = source.is_nullable() ? nullable_flag : 0,
          .n_children = std::ssize(source.children),
          .children = parts->children.pointers.data(),
          .release = release<schema_parts>,
          .private_data = parts.release()};
}

c_array export_array(std::shared_ptr<const array> source) {
  auto parts = std::make_unique<array_parts>(std::move(source));
  const array& whole = *parts->source;
  for (std::size_t i = 0; i < whole.children.size(); ++i)
    parts->children.items[i] = export_array({parts->source, &whole.children[i]});
  return {.length = static_cast<std::int64_t>(whole.length()),
          .null_count = static_cast<std::int64_t>(whole.null_count()),
          .n_buffers = std::ssize(parts->buffers),
          .n_children = std::ssize(whole.children),
          .buffers = parts->buffers.data(),
          .children = parts->children.pointers.data(),
          .release = release<array_parts>,
          .private_data = parts.release()};
}

}  // namespace redoflow::columnar
