#include "tools/bindings/python/native/run.hpp"

#include <chrono>
#include <stdexcept>
#include <utility>

namespace redoflow::python {
namespace {

constexpr std::chrono::milliseconds wait_slice(50);

template <typename Item>
Item pop(std::deque<Item>& queue) {
  Item first = std::move(queue.front());
  queue.pop_front();
  return first;
}

bool is_notice(const stream_event& event) {
  return std::holds_alternative<warning_event>(event) || std::holds_alternative<rejects_event>(event);
}

}  // namespace

run::run(const nb::dict& options) {
  std::vector<std::string> warnings;
  stream_ = std::make_unique<change_stream>(read_options(options, warnings));
  batches_.warnings.assign(warnings.begin(), warnings.end());
}

// A forked child has none of the run's threads to wait for, and must not stop its parent's.
run::~run() {
  if (process_ != getpid()) static_cast<void>(stream_.release());  // NOLINT(bugprone-unused-return-value)
}

void run::close() {
  is_closed_ = true;
  if (!is_busy_ && process_ == getpid()) stream_->stop();
}

nb::object run::ledger() const {
  const std::optional<row_ledger> rows = is_busy_ ? std::nullopt : stream_->ledger();
  if (!rows) return nb::none();
  return nb::make_tuple(rows->read, rows->emitted, rows->continuation, rows->merged, rows->control,
                        rows->rolled_back, rows->filtered, rows->open, rows->rejected);
}

// Any exception closes the run, since an event may have been lost with it.
template <typename Step>
nb::object run::take_turn(Step step) {
  if (is_busy_) throw std::invalid_argument("the stream is being read by another thread");
  is_busy_ = true;
  try {
    if (is_closed_) check_interruptions();
    nb::object result = step();
    is_busy_ = false;
    if (is_closed_) close();
    return result;
  } catch (...) {
    is_busy_ = false;
    close();
    throw;
  }
}

void run::check_interruptions() const {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  if (is_closed_) throw std::invalid_argument("the stream is closed");
  if (process_ != getpid())
    throw std::invalid_argument("the stream belongs to another process. Cure: start it after the fork.");
}

nb::object run::take_warning() { return message_object(pop(batches_.warnings)); }

nb::object run::next_event(bool only_changes) {
  return take_turn([&]() -> nb::object {
    if (!batches_.warnings.empty()) return take_warning();
    for (;;) {
      while (!stream_->wait({})) {
        check_interruptions();
        const released_lock released;
        stream_->wait(wait_slice);
      }
      const stream_event* event = stream_->next();
      if (event == nullptr) return nb::none();
      if (!only_changes || std::holds_alternative<change_event>(*event) || is_notice(*event))
        return objects_.make(*event);
    }
  });
}

nb::object run::next_batch(std::size_t rows_max) {
  return take_turn([&]() -> nb::object {
    for (;;) {
      if (!batches_.warnings.empty()) return take_warning();
      if (!batches_.done.empty()) {
        const columnar::batch next = pop(batches_.done);
        return nb::make_tuple(objects_.make_table(next.name, next.definition.get()), next);
      }
      if (waiting_ != nullptr) return objects_.make(*std::exchange(waiting_, nullptr));
      if (failure_) std::rethrow_exception(failure_);
      if (has_ended_) return nb::none();
      check_interruptions();
      const released_lock released;
      fill_batches(rows_max);
    }
  });
}

// Returns after about one wait_slice at most.
void run::fill_batches(std::size_t rows_max) {
  const auto deadline = std::chrono::steady_clock::now() + wait_slice;
  try {
    while (batches_.done.empty() && std::chrono::steady_clock::now() < deadline &&
           stream_->wait(wait_slice)) {
      const stream_event* event = stream_->next();
      if (const auto* change = std::get_if<change_event>(event)) {
        batches_.add(*change, rows_max);
      } else if (event == nullptr || std::holds_alternative<ddl_event>(*event)) {
        batches_.finish_all();
        has_ended_ = event == nullptr;
        waiting_ = event;
        return;
      } else if (is_notice(*event)) {
        waiting_ = event;
        return;
      }
    }
  } catch (const std::runtime_error&) {
    failure_ = std::current_exception();
    batches_.finish_all();
  }
}

}  // namespace redoflow::python
