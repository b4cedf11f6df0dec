#include "bench/harness/trial.hpp"

#include <fmt/format.h>

#include "bench/harness/judge.hpp"

namespace redoflow::harness {
namespace {

constexpr int warm_ups_max = 12;
constexpr double gain_that_counts = 1.05;

}  // namespace

trial::trial(const plan& settings, const contender& parser, level work,
             std::shared_ptr<const statement_set> set)
    : settings_(settings), parser_(parser), set_(std::move(set)), result_{parser.name, work} {}

void trial::prepare(std::unique_ptr<adapter> running, double cold_seconds, const std::string& answers_path,
                    int cpu) {
  const bool is_cold = running == nullptr;
  adapter_ = std::move(running);
  attempt([&] {
    if (is_cold) {
      adapter_ = std::make_unique<adapter>(parser_.command, settings_.patience_seconds);
      adapter_->hello();
    }
    adapter_->pin_to(std::nullopt);  // A JIT may compile on another core for now.
    adapter_->load(result_.work, *set_);
    check(answers_path);
  });
  if (is_cold && cold_seconds > 0) {
    attempt([&] {
      adapter_->time(0, result_.checked, cold_seconds);
      if (result_.checked < set_->size()) check(answers_path);  // It gets further when warm.
    });
  }
  attempt([&] {
    warm_up();
    adapter_->pin_to(cpu);
    megabytes_per_second();  // The move to another core costs a sample.
  });
}

void trial::check(const std::string& answers_path) {
  // Longer than the samples will take, because the parser also writes its answers.
  const double seconds = std::max(1.0, 2 * settings_.sample_seconds * settings_.repeats);
  result_.checked = adapter_->values(answers_path, seconds);
  if (auto wrong = check_answers(answers_path, result_.checked, *set_, result_.work)) fail(std::move(*wrong));
}

// A JIT may pause for a sample before it gains again.
void trial::warm_up() {
  double best = 0;
  for (int round = 0, level_rounds = 0; round < warm_ups_max && level_rounds < 2; ++round) {
    const double speed = megabytes_per_second();
    level_rounds = speed > best * gain_that_counts ? 0 : level_rounds + 1;
    best = std::max(best, speed);
  }
}

void trial::sample() {
  attempt([&] {
    result_.samples.push_back(megabytes_per_second());
    result_.peak_bytes = adapter_->peak_memory_bytes();
  });
}

void trial::attempt(const std::function<void()>& step) {
  if (!result_.failure.empty()) return;
  try {
    step();
  } catch (const child_failure& failure) {
    hung_ = dynamic_cast<const child_timeout*>(&failure) != nullptr;
    fail(fmt::format("the adapter {}{}", failure.what(), hung_ ? ", and was not started again" : ""));
  }
}

void trial::fail(std::string why) {
  result_.failure = std::move(why);
  result_.samples.clear();
  adapter_.reset();
}

// A sample goes on where the last one stopped, so a slow parser does not see the same few statements each
// time.
double trial::megabytes_per_second() {
  const std::size_t count = result_.checked;
  const std::size_t first = result_.work == level::dump ? 0 : next_;
  const timing taken = adapter_->time(first, count, settings_.sample_seconds);
  next_ = (first + taken.statements % count) % count;
  return set_->bytes_in(first, count, taken.statements) / 1e6 / taken.seconds;
}

}  // namespace redoflow::harness
