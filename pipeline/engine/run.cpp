// The flow graph that joins the stages.
//
//   capture thread ==queue==> decode -> order -> assemble -> encode -> order -> write
//         ^                  parallel              |  ^      parallel             |
//         +========queue of free blocks============+  +------written batches------+
//
// Blocks and batches come from fixed pools and go round. That limits the work in flight: a slow reader of the
// output keeps the batches, which stops assembly, which keeps the blocks, which stops the capture thread.
#include "pipeline/engine/run.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "grammar/scan/characters.hpp"
#include "parser/values/charset.hpp"
#include "pipeline/engine/race_hints.hpp"
#include "pipeline/engine/thread_tools.hpp"
#include "pipeline/engine/transaction/assembler.hpp"
#include "pipeline/engine/write_stage.hpp"
#include "pipeline/sources/oracle/dump/file_source.hpp"

namespace redoflow {
namespace {
namespace flow = oneapi::tbb::flow;

// Either a decoded block or a written batch.
struct assembly_input {
  block* decoded = nullptr;
  batch* written = nullptr;
};

class pipeline {
 public:
  pipeline(const run_options& options, const run_targets& targets)
      : options_(options),
        state_(targets.state),
        wanted_(options.selecting),
        wanted_by_writer_(options.selecting),
        files_(input_names(options)),
        blocks_(assembler::window_blocks + 4 * options.threads + 4),
        batches_(options.in_lockstep ? 1 : 2 * options.threads + 1),
        workers_(std::cref(options), std::cref(wanted_), std::cref(files_)),
        assembler_(options, targets, wanted_, files_),
        writer_(options, wanted_by_writer_, targets, result_),
        stop_(targets.interrupt) {
    for (block& each : blocks_) free_blocks_.enqueue(&each);
    for (batch& each : batches_) free_batches_.push_back(&each);
  }

  run_result run() {
    writer_.begin();
    flow::graph graph;
    using assembly_node = flow::multifunction_node<assembly_input, std::tuple<batch*>>;

    flow::function_node<flow::continue_msg, block*> intake(graph, flow::serial, [&](flow::continue_msg) {
      block* next = nullptr;
      captured_.try_dequeue(next);
      return next;
    });
    flow::function_node<block*, assembly_input> decode(graph, flow::unlimited, [&](block* work) {
      const holding held(work);
      guarded(work->spent[counter::decode_time], [&] {
        if (state_ != nullptr) work->text.make_crc();
        workers_.local().decoder.decode(*work);
      });
      return assembly_input{work};
    });
    flow::sequencer_node<assembly_input> block_order(
        graph, [](const assembly_input& in) { return in.decoded->number; });
    assembly_node assemble(graph, flow::serial,
                           [&](const assembly_input& in, assembly_node::output_ports_type& out) {
                             const holding held(&assembler_);
                             guarded(assemble_time_, [&] { pump(in, std::get<0>(out)); });
                           });
    flow::function_node<batch*, batch*> encode(graph, flow::unlimited, [&](batch* work) {
      const holding held(work);
      guarded(work->counted[counter::encode_time], [&] {
        workers_.local().records.encode(*work);
        work->copies.make();
      });
      return work;
    });
    flow::sequencer_node<batch*> batch_order(graph, [](batch* work) { return work->number; });
    flow::function_node<batch*, assembly_input> write(graph, flow::serial, [&](batch* work) {
      const holding held(work);
      const holding stage(&writer_);
      guarded(write_time_, [&] {
        if (!writer_.write(*work)) stop();
      });
      return assembly_input{nullptr, work};
    });
    flow::make_edge(intake, decode);
    flow::make_edge(decode, block_order);
    flow::make_edge(block_order, assemble);
    flow::make_edge(flow::output_port<0>(assemble), encode);
    flow::make_edge(encode, batch_order);
    flow::make_edge(batch_order, write);
    flow::make_edge(write, assemble);

    hand_on(&stop_);  // All that was set up, to every stage.
    graph.reserve_wait();
    std::thread capture_thread([&] {
      guarded(capture_time_, [&] { capture(intake); });
      graph.release_wait();
    });
    graph.wait_for_all();
    capture_thread.join();
    take_over(&stopped_);  // All that they did.
    return finish();
  }

 private:
  // Times a stage, skips it once the run is over, and ends the run if it throws, as for want of memory.
  template <typename Stage>
  void guarded(std::uint64_t& nanoseconds, Stage stage) {
    take_over(&stop_);
    try {
      if (!stopped_.load()) {
        const stage_timer timer(nanoseconds);
        stage();
      }
    } catch (const std::exception& error) {
      std::call_once(failed_, [&] { unexpected_failure_ = error.what(); });
      stop();
    }
    hand_on(&stopped_);
  }

  void stop() {
    stopped_.store(true);
    stop_.raise();
  }

  void capture(flow::receiver<flow::continue_msg>& intake) {
    const auto* earlier = state_ != nullptr ? &state_->found().reading.inputs : nullptr;
    const std::unique_ptr<block_source> source =
        options_.open_source ? options_.open_source(stop_)
                             : std::make_unique<file_source>(options_, earlier, stop_);
    bool ends_input = false;
    bool is_midway = false;
    for (std::size_t number = 0; !ends_input; ++number) {
      block* work = nullptr;
      while (!free_blocks_.wait_dequeue_timed(work, std::chrono::milliseconds(20))) {
        if (stopped_.load()) return;
      }
      take_over(work);
      work->number = number;
      work->spent = {};
      work->source_position.clear();
      work->floors.reset();
      work->news.reset();
      work->ends_input = work->pauses = work->is_interrupted = work->is_midway = false;
      try {
        if (stop_.is_raised() && !is_midway) throw stop_signal::stopped{};
        source->next(*work);
      } catch (const stop_signal::stopped&) {
        work->text.clear();
        work->pauses = false;
        work->ends_input = work->is_interrupted = true;
      }
      ends_input = work->ends_input;
      is_midway = work->is_midway;
      hand_on(work);
      captured_.enqueue(work);
      intake.try_put({});
    }
  }

  // Assembles for as long as there are both input and a free batch.
  template <typename Port>
  void pump(const assembly_input& in, Port& out) {
    in.decoded != nullptr ? take_over(in.decoded) : take_over(in.written);
    if (in.decoded != nullptr) decoded_.push_back(in.decoded);
    if (in.written != nullptr) {
      assembler_.recycle(*in.written, freed_);
      for (block* free : freed_) {
        hand_on(free);
        free_blocks_.enqueue(free);
      }
      freed_.clear();
      free_batches_.push_back(in.written);
    }
    while (!assembled_all_ && !free_batches_.empty() && (assembler_.has_batch() || !decoded_.empty())) {
      if (!assembler_.has_batch()) {
        assembler_.take(*decoded_.front());
        decoded_.erase(decoded_.begin());
      }
      batch* work = free_batches_.back();
      free_batches_.pop_back();
      assembler_.fill(*work);
      assembled_all_ = work->ends_run;
      hand_on(work);
      out.try_put(work);
    }
  }

  run_result finish() {
    counts& totals = result_.totals;
    totals[counter::capture_time] = capture_time_;
    totals[counter::assemble_time] = assemble_time_;
    totals[counter::write_time] = write_time_;
    if (unexpected_failure_) result_.failure = "the run failed: " + *unexpected_failure_;
    for (std::size_t i = input_names(options_).size(); result_.failure && i < files_.size(); ++i) {
      if (!result_.failure->starts_with(files_[i] + ":") || totals[counter::rejected] == 0) continue;
      *result_.failure +=
          " If an earlier run read that row, the state holds it and mending its file will not help: go on "
          "with --on-error skip --rejects FILE.";
      break;
    }
    if (result_.failure || result_.output_closed || result_.is_interrupted) {
      // Rows that were read but not yet decided count as open.
      totals[counter::open] = 0;
      std::uint64_t decided = 0;
      for (auto each = static_cast<int>(counter::emitted); each <= static_cast<int>(counter::rejected);
           ++each) {
        decided += totals[static_cast<counter>(each)];
      }
      totals[counter::open] = totals[counter::read] - decided;
    }
    std::vector<table_name> seen;
    for (const thread_tools& each : workers_) {
      for (const auto& [key, tally] : each.records.tallies()) {
        seen.push_back(tally.name);
        if (tally.changes == changes_by_operation{}) continue;
        changes_by_operation& sum =
            result_.tables[dotted_name(tally.name.pdb, dotted_name(tally.name.schema, tally.name.name))];
        for (std::size_t op = 0; op < sum.size(); ++op) sum[op] += tally.changes[op];
      }
    }
    if (!result_.failure && !result_.output_closed && !result_.is_interrupted && !options_.is_live) {
      warn_of_idle_pdbs(seen);
      warn_of_idle_patterns(std::move(seen));
      warn_of_idle_column_patterns();
    }
    return std::move(result_);
  }

  // A mistyped name would otherwise pass for a table with no changes.
  void warn_of_idle_patterns(std::vector<table_name> seen) {
    if (options_.selecting.tables.empty()) return;
    for (const std::shared_ptr<const table>& each : assembler_.tables().definitions())
      seen.push_back(each->name);
    for (const std::string& pattern : wanted_.patterns_that_miss(seen)) {
      writer_.show({"pattern " + pattern, "--table " + pattern +
                                              " matches no table of the dictionary, and no change that was "
                                              "emitted. Cure: check its spelling."});
    }
  }

  void warn_of_idle_pdbs(const std::vector<table_name>& emitted) {
    for (const table_name& each : emitted)
      wanted_.has_pdb(each.pdb);  // An earlier run may have read the rows.
    for (const std::string& name : wanted_.pdbs_that_miss()) {
      writer_.show({"pattern --pdb " + name,
                    "--pdb " + name + " matches the SRC_CON_NAME of no row. Cure: check its spelling."});
    }
  }

  // A mistyped name would otherwise let out a column that was to be hidden.
  void warn_of_idle_column_patterns() {
    // Raw rows are not parsed, so their columns are not known.
    if (!wanted_.projects() || options_.formatting.format == output_format::raw) return;
    const auto note_columns = [&](const dictionary& tables) {
      for (const std::shared_ptr<const table>& each : tables.definitions()) {
        for (const column& described : each->columns) wanted_.note_column(each->name, described.name);
      }
    };
    if (options_.tables) note_columns(*options_.tables);  // DDL may have dropped some since.
    note_columns(assembler_.tables());
    for (const selection::column_miss& miss : wanted_.column_patterns_that_miss()) {
      const std::string what =
          miss.has_table ? fmt::format("has '{}', which matches no column", miss.column) : "matches no table";
      writer_.show({"pattern " + miss.rule,
                    fmt::format("{} {} of the dictionary or of a selected change. Cure: check its spelling.",
                                miss.rule, what)});
    }
  }

  const run_options& options_;
  const state_folder* state_;
  const selection wanted_;
  const selection
      wanted_by_writer_;  // Apart, so that a PDB of the dictionary does not pass for one with rows.
  std::vector<std::string> files_;
  run_result result_;

  std::vector<block> blocks_;
  std::vector<batch> batches_;
  moodycamel::ReaderWriterQueue<block*> captured_{blocks_.size()};
  moodycamel::BlockingReaderWriterQueue<block*> free_blocks_{blocks_.size()};
  std::vector<block*> decoded_;
  std::vector<block*> freed_;
  std::vector<batch*> free_batches_;
  bool assembled_all_ = false;

  oneapi::tbb::enumerable_thread_specific<thread_tools> workers_;
  assembler assembler_;
  writer writer_;

  stop_signal stop_;
  std::atomic<bool> stopped_ = false;
  std::once_flag failed_;
  std::optional<std::string> unexpected_failure_;
  std::uint64_t capture_time_ = 0;
  std::uint64_t assemble_time_ = 0;
  std::uint64_t write_time_ = 0;
};

}  // namespace

std::size_t available_cores() { return oneapi::tbb::info::default_concurrency(); }

void check_options(const run_options& options) {
  try {
    const selection wanted(options.selecting);
    const parser checked(options.parsing);
    if (!options.encoding.empty()) const utf8_converter converter(options.encoding);
  } catch (const std::invalid_argument& error) {
    throw usage_error(error.what());
  }
  if (const char mark = options.dump_syntax.separator;
      scan::is_letter(mark) || scan::is_digit(mark) || (mark & 0x80) != 0 ||
      std::string_view("_\"\r\n").find(mark) != std::string_view::npos)
    throw usage_error("--separator: a letter, a digit, a line end, '_' or '\"' cannot part fields");
  check_format_options(options.formatting, options.selecting);
  if (options.formatting.transaction_markers &&
      (options.assume_committed || options.mode == run_mode::parse ||
       options.formatting.format == output_format::raw)) {
    throw usage_error(
        "--transaction-markers needs whole transactions as records: not parse, --assume-committed or "
        "--format raw");
  }
  if (options.max_transaction_length && (options.assume_committed || options.mode == run_mode::parse))
    throw usage_error(
        "--max-transaction-length needs transactions that end: not parse or --assume-committed");
  if (options.discard_old_transactions && !options.max_transaction_length)
    throw usage_error("--discard-old-transactions needs --max-transaction-length, to say what is old");
  if (options.files.empty() && options.statements.empty()) throw usage_error("no input is named");
  if (options.open_source || options.is_live) return;
  for (const std::string& file : options.files) check_readable(file);
}

run_result run(const run_options& options, const run_targets& targets) {
  check_options(options);
  // That limit is the whole process's, so it is only ever raised.
  using oneapi::tbb::global_control;
  std::optional<global_control> limit;
  if (options.threads > available_cores())
    limit.emplace(global_control::max_allowed_parallelism, options.threads);
  oneapi::tbb::task_arena arena(static_cast<int>(options.threads));
  return arena.execute([&]() -> run_result {
    try {
      return pipeline(options, targets).run();
    } catch (const std::runtime_error& error) {
      return {.failure = error.what()};
    } catch (const sink::closed&) {
      return {.output_closed = true};
    }
  });
}

}  // namespace redoflow
