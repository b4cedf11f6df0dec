// The public face of the pipeline: a run on a thread of its own, whose packed output the caller reads.
#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

#include "pipeline/base/errors.hpp"
#include "pipeline/engine/run.hpp"
#include "pipeline/sinks/in_process/format.hpp"
#include "pipeline/sinks/in_process/handover.hpp"
#include "pipeline/sinks/in_process/reader.hpp"
#include "pipeline/sources/oracle/dump/byte_stream.hpp"
#include "pipeline/sources/oracle/dump/dictionary_file.hpp"
#include "redoflow/pipeline.hpp"

namespace redoflow {
namespace {

unavailable_policy policy_of(stream_options::when_unsupported choice) {
  using enum stream_options::when_unsupported;
  return choice == text      ? unavailable_policy::text
         : choice == error   ? unavailable_policy::error
         : choice == discard ? unavailable_policy::discard
                             : unavailable_policy::mark;
}

// The system would read a name only up to its NUL, and so open another file.
void check_names(const std::vector<std::string>& files) {
  for (const std::string& name : files) {
    if (name.find('\0') != std::string::npos)
      throw usage_error("cannot open " + printable(name) + ": a file's name cannot hold a NUL");
  }
}

run_options translate(stream_options given) {
  const bool replays = given.mode == stream_options::command::replay;
  if (given.files.empty() && given.statements.empty())
    throw usage_error("there is nothing to read. Cure: name a file, or \"-\" for standard input.");
  if (replays && !given.statements.empty())
    throw usage_error("replay needs a dump, which tells what was committed. Cure: use parse for statements.");
  if (!replays && given.assume_committed)
    throw usage_error("parse knows no transactions. Cure: leave out assume_committed, or use replay.");
  if (given.parsing.keep_column)
    throw usage_error("a stream does not call keep_column. Cure: use columns or exclude_columns.");
  if (given.parsing.year_pivot < 1 || given.parsing.year_pivot > 9900)
    throw usage_error("year_pivot must be from 1 to 9900");
  check_names(given.files);
  check_names({given.spill_dir});

  run_options options;
  options.mode = replays ? run_mode::replay : run_mode::parse;
  options.files = std::move(given.files);
  options.statements = std::move(given.statements);
  options.encoding = std::move(given.encoding);
  options.dump_syntax = given.syntax;
  options.tables = std::move(given.definitions);
  options.parsing = std::move(given.parsing);
  options.selecting = {.pdbs = std::move(given.pdbs),
                       .tables = std::move(given.tables),
                       .excluded_tables = std::move(given.exclude_tables),
                       .columns = std::move(given.columns),
                       .excluded_columns = std::move(given.exclude_columns),
                       .case_sensitive = given.case_sensitive,
                       .operations = std::move(given.operations),
                       .from_scn = given.from_scn,
                       .to_scn = given.to_scn,
                       .from_time = std::move(given.from_time),
                       .to_time = std::move(given.to_time)};
  options.assume_committed = given.assume_committed;
  options.allow_gaps = given.allow_gaps;
  options.skip_errors = given.skip_errors;
  options.threads = given.threads == 0 ? available_cores() : std::min(given.threads, available_cores());
  options.memory_limit = given.memory_limit;
  options.spill_folder = std::move(given.spill_dir);

  options.formatting.unavailable = policy_of(given.unsupported);
  options.formatting.include_sql = given.include_sql;
  options.formatting.transaction_markers = replays && !given.assume_committed;
  packed::choose_format(options.formatting);
  check_options(options);
  return options;
}

row_ledger ledger_of(const counts& totals) {
  using enum counter;
  return {totals[read],        totals[emitted],  totals[continuation], totals[merged],  totals[control],
          totals[rolled_back], totals[filtered], totals[open],         totals[rejected]};
}

class handover_sink final : public sink {
 public:
  handover_sink(handover& output, handover::content kind) : output_(output), kind_(kind) {}

  void write(std::string_view bytes) override {
    if (!output_.put(kind_, bytes)) throw closed{};
  }

 private:
  handover& output_;
  handover::content kind_;
};

}  // namespace

dictionary read_dictionary(const std::vector<std::string>& files, const std::string& encoding,
                           std::vector<std::string>* warnings) {
  check_names(files);
  check_options({.files = files, .encoding = encoding});
  dictionary tables;
  for (const std::string& file : files) {
    const std::vector<std::string> said = load_dictionary(file, encoding, tables);
    if (warnings != nullptr) warnings->insert(warnings->end(), said.begin(), said.end());
  }
  return tables;
}

class change_stream::running {
 public:
  explicit running(run_options options) : options_(std::move(options)), thread_([this] { produce(); }) {}
  ~running() { stop(); }

  const stream_event* next() {
    if (has_ended()) return nullptr;
    if (!reader_.has_next()) {
      if (!output_.take(piece_)) {
        stop();
        if (failure_) std::rethrow_exception(failure_);
        return nullptr;
      }
      if (piece_.kind == handover::content::warning) return &(notice_ = warning_event{piece_.bytes});
      if (piece_.kind == handover::content::rejects) return &(notice_ = rejects_event{piece_.bytes});
      reader_.feed(piece_.bytes);
    }
    try {
      return reader_.next();
    } catch (...) {
      stop();  // The reader has lost its place.
      throw;
    }
  }

  bool wait(std::chrono::milliseconds patience) { return reader_.has_next() || output_.wait(patience); }

  void stop() {
    if (has_ended()) return;
    output_.close();
    interrupt_.raise();
    thread_.join();
  }

  std::optional<row_ledger> ledger() const { return has_ended() ? std::optional(ledger_) : std::nullopt; }

 private:
  bool has_ended() const { return !thread_.joinable(); }

  void produce() {
    handover_sink records(output_, handover::content::records);
    handover_sink rejects(output_, handover::content::rejects);
    const auto warn = [&](const std::string& text) { output_.put(handover::content::warning, text); };
    try {
      const run_result result =
          run(options_, {.records = records, .rejects = &rejects, .warn = warn, .interrupt = &interrupt_});
      ledger_ = ledger_of(result.totals);
      if (result.failure) throw std::runtime_error(*result.failure);
    } catch (...) {
      failure_ = std::current_exception();
    }
    output_.close();
  }

  const run_options options_;
  handover output_;
  stop_signal interrupt_;
  handover::piece piece_;
  packed::reader reader_;
  stream_event notice_;
  // The thread's own until it has been joined.
  row_ledger ledger_;
  std::exception_ptr failure_;
  std::thread thread_;
};

change_stream::change_stream(stream_options options)
    : running_(std::make_unique<running>(translate(std::move(options)))) {}
change_stream::change_stream(change_stream&&) noexcept = default;
change_stream& change_stream::operator=(change_stream&&) noexcept = default;
change_stream::~change_stream() = default;

const stream_event* change_stream::next() { return running_->next(); }
bool change_stream::wait(std::chrono::milliseconds patience) { return running_->wait(patience); }
void change_stream::stop() { running_->stop(); }
std::optional<row_ledger> change_stream::ledger() const { return running_->ledger(); }

}  // namespace redoflow
