#include "pipeline/base/stop_signal.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <stdexcept>

#include "pipeline/base/errors.hpp"

namespace redoflow {

stop_signal::stop_signal(const stop_signal* outer) : outer_(outer), descriptor_(eventfd(0, EFD_CLOEXEC)) {
  if (descriptor_ < 0) throw std::runtime_error("cannot make an event descriptor: " + system_reason());
}

stop_signal::~stop_signal() { close(descriptor_); }

void stop_signal::raise() const {
  is_raised_.store(true);
  eventfd_write(descriptor_, 1);
}

bool stop_signal::wait_for_input(int descriptor, int milliseconds) const {
  const bool has_input = poll_with(descriptor, milliseconds);
  if (is_raised()) throw stopped{};
  return has_input;
}

bool stop_signal::poll_with(int descriptor, int milliseconds) const {
  pollfd waits[] = {{descriptor, POLLIN, 0},
                    {descriptor_, POLLIN, 0},
                    {outer_ != nullptr ? outer_->descriptor_ : -1, POLLIN, 0}};
  poll(waits, std::size(waits), milliseconds);
  return waits[0].revents != 0;
}

}  // namespace redoflow
