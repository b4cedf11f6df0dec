// A change_stream for Python: it waits without the interpreter's lock, and in short slices, so that signal
// handlers run and another thread can close it.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "redoflow/pipeline.hpp"
#include "tools/bindings/python/arrow/batch_builder.hpp"
#include "tools/bindings/python/native/objects.hpp"

namespace redoflow::python {

// Releases the interpreter's lock for its lifetime, so that other Python threads can work.
class released_lock {
 public:
  released_lock() = default;
  released_lock(const released_lock&) = delete;
  released_lock& operator=(const released_lock&) = delete;

  // An exiting interpreter ends a daemon thread here by unwinding its stack, which C++ frames answer with
  // abort(). So the thread sleeps instead, as it does by itself from Python 3.14.
  ~released_lock() noexcept(false) {
    struct sleep_if_unwound {
      bool has_lock = false;
      ~sleep_if_unwound() {
        while (!has_lock) pause();
      }
    } guard;
    PyEval_RestoreThread(state_);
    guard.has_lock = true;
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// Takes what redoflow._options.checked() gives, and reads the dictionaries.
stream_options read_options(const nanobind::dict& given, std::vector<std::string>& warnings);

class run {
 public:
  explicit run(const nb::dict& options);
  ~run();

  // Each returns what object_maker::make does, or None at the end. A caller uses only one of the two.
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
  columnar::batcher batches_;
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
