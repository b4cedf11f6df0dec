#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/dump/byte_stream.hpp"

namespace redoflow {

// Without O_NONBLOCK, opening a named pipe would wait for its writer, out of the stop signal's reach.
input_file::input_file(const std::string& path, const stop_signal* stop)
    : descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      stop_(stop) {
  if (descriptor_ < 0) throw input_error("cannot open: " + system_reason() + ".");
  struct stat status = {};
  fstat(descriptor_, &status);
  const off_t position = lseek(descriptor_, 0, SEEK_CUR);
  if (S_ISREG(status.st_mode) && position >= 0 && position < status.st_size) {
    extent_ = range{static_cast<std::uint64_t>(position), static_cast<std::uint64_t>(status.st_size)};
  }
  if (S_ISFIFO(status.st_mode)) fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);  // Fewer wake-ups, where allowed.
}

input_file::~input_file() { close(descriptor_); }

bool input_file::wait(int milliseconds) const {
  if (stop_ != nullptr) return stop_->wait_for_input(descriptor_, milliseconds);
  pollfd input = {descriptor_, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

bool input_file::is_ready() { return extent_ || wait(2); }

bool input_file::has_grown() const {
  struct stat status = {};
  return extent_ && fstat(descriptor_, &status) == 0 &&
         static_cast<std::uint64_t>(status.st_size) > extent_->end;
}

std::size_t input_file::read(char* out, std::size_t size) {
  if (extent_) size = std::min<std::uint64_t>(size, extent_->end - extent_->begin - bytes_read_);
  for (;;) {
    if (!wait(-1)) continue;
    const ssize_t count = ::read(descriptor_, out, size);
    if (count > 0) bytes_read_ += count;
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) throw input_error("cannot read: " + system_reason() + ".");
  }
}

void input_file::read_at(std::uint64_t offset, char* out, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0)
      throw input_error("the file shrank while it was read. Cure: run again once it is complete.");
    if (count < 0 && errno != EINTR) throw input_error("cannot read: " + system_reason() + ".");
    if (count > 0) done += count;
  }
}

}  // namespace redoflow
