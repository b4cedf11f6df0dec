#include "bench/harness/interruption.hpp"

#include <stdexcept>

namespace redoflow::harness {
namespace {

constexpr std::array<int, 4> signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
volatile std::sig_atomic_t interrupted = 0;

void note(int /*signal*/) { interrupted = 1; }

}  // namespace

interruption_guard::interruption_guard() {
  interrupted = 0;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler == SIG_IGN) continue;  // As under nohup.
    struct sigaction action {};
    action.sa_handler = signals[i] == SIGPIPE ? SIG_IGN : note;
    sigaction(signals[i], &action, nullptr);
  }
}

interruption_guard::~interruption_guard() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
}

void stop_if_interrupted() {
  if (interrupted != 0) throw std::runtime_error("interrupted");
}

}  // namespace redoflow::harness
