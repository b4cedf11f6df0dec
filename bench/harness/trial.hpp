// One parser at one level on one set of statements, in a process of its own.
//
// The process lives from the check to the last sample, so a JIT stays warm and its peak memory belongs to
// this work alone. After a failure the process is gone, the samples are dropped and every step does nothing.
#pragma once

#include <functional>
#include <memory>

#include "bench/harness/adapter.hpp"
#include "bench/harness/plan.hpp"
#include "bench/harness/results.hpp"

namespace redoflow::harness {

class trial {
 public:
  trial(const plan& settings, const contender& parser, level work, std::shared_ptr<const statement_set> set);

  // Starts the adapter and checks its values.
  void check(const std::string& answers_path);
  // Runs it until it stops getting faster, and then holds it to `cpu`.
  void warm_up(int cpu);
  // Adds a sample to the result.
  void sample();
  // Samples so far are forgotten.
  void start_again() { result_.samples.clear(); }

  const measurement& result() const { return result_; }
  bool hung() const { return hung_; }

 private:
  void attempt(const std::function<void()>& step);
  void fail(std::string why);
  double megabytes_per_second();

  const plan& settings_;
  const contender& parser_;
  std::shared_ptr<const statement_set> set_;
  std::unique_ptr<adapter> adapter_;
  measurement result_;
  std::size_t next_ = 0;
  bool hung_ = false;
};

}  // namespace redoflow::harness
