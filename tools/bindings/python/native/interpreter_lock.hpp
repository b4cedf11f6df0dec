// Releasing and taking the interpreter's lock.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace redoflow::python {

namespace nb = nanobind;

// Lets other Python threads run while it lives.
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

}  // namespace redoflow::python
