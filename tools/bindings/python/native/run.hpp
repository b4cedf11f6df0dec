// A change_stream for Python: it waits without the interpreter's lock, and in short spells, so that signal
// handlers run and another thread can close it.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cstddef>
#include <exception>
#include <memory>

#include "redoflow/pipeline.hpp"
#include "tools/bindings/python/arrow/batcher.hpp"
#include "tools/bindings/python/native/objects.hpp"

namespace redoflow::python {

class run {
 public:
  explicit run(const nb::dict& options);
  run(const run&) = delete;
  run& operator=(const run&) = delete;
  ~run();

  // Each gives None at the end, and otherwise what object_maker::make does. A run is read by only one of
  // them.
  nb::object next_event(bool only_changes);
  // Changes come as a pair of a Table and its columns. Schemas and markers are left out.
  nb::object next_batch(std::size_t rows_max);

  void close();
  nb::object ledger() const;

 private:
  template <typename Step>
  nb::object take_turn(Step step);
  void check_interruptions() const;
  void fill_batches(std::size_t rows_max);
  nb::object take_warning();

  object_maker objects_;
  arrow::batcher batches_;
  std::unique_ptr<change_stream> stream_;
  pid_t process_ = getpid();

  // What stopped fill_batches(), and comes after the batches that are done.
  const stream_event* waiting_ = nullptr;
  std::exception_ptr failure_;
  bool has_ended_ = false;

  // Guarded by the interpreter's lock.
  bool is_busy_ = false;
  bool is_closed_ = false;
};

}  // namespace redoflow::python
