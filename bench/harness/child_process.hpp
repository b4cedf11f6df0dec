// A program that the harness talks to, line by line.
//
// No call waits past its time limit, whatever the program does. It runs in a process group of its own, which
// is killed with this object, so a shell's children go too. Linux only: memory and threads are read in /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace redoflow::harness {

// The message continues a sentence whose subject is the program.
struct child_failure : std::runtime_error {
  using runtime_error::runtime_error;
};
struct child_timeout : child_failure {
  using child_failure::child_failure;
};

class child_process {
 public:
  explicit child_process(const std::vector<std::string>& arguments);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  // For short text: it never waits. Needs SIGPIPE ignored.
  void send(std::string_view text);
  // Nothing once the program has closed its output or exited.
  std::optional<std::string> read_line(double seconds, std::size_t bytes_max);
  bool has_unread_output();

  // For when read_line gave nothing. The description includes what the program last wrote to standard error.
  struct ending {
    int exit_status = -1;  // -1 unless it exited.
    std::string description;
  };
  ending finish();

  // The sum of the high-water marks of the group's living processes.
  std::uint64_t peak_memory_bytes() const;
  // Confines every thread of the group, and those that they start, to one CPU. With none, frees them.
  void pin_to(std::optional<int> cpu) const;

 private:
  class descriptor {
   public:
    descriptor() = default;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() { reset(); }
    void reset(int replacement = -1);
    int number = -1;
  };

  bool receive(int wait_milliseconds);
  bool has_exited() const;

  pid_t pid_ = -1;
  descriptor input_;
  descriptor output_;
  descriptor errors_;
  std::string unread_;
  std::string last_errors_;
};

}  // namespace redoflow::harness
