// One parser at one level on one set of statements.
//
// After a failure its process is gone, the samples are dropped and every step does nothing.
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

  // Checks the values, runs the adapter until it stops getting faster, and then holds it to `cpu`. `running`
  // is an earlier trial's adapter, or null to start one, which first gets `cold_seconds` more.
  void prepare(std::unique_ptr<adapter> running, double cold_seconds, const std::string& answers_path,
               int cpu);
  // For the next trial of this parser and level. Null after a failure.
  std::unique_ptr<adapter> release() { return std::move(adapter_); }
  // Adds a sample to the result.
  void sample();
  // Samples so far are forgotten.
  void start_again() { result_.samples.clear(); }

  const measurement& result() const { return result_; }
  bool hung() const { return hung_; }

 private:
  void check(const std::string& answers_path);
  void warm_up();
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
