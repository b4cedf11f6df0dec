// Replays random histories on a disk that fails, restarts until they are done, and compares the output with
// what the model database did. REDOFLOW_SEEDS=FIRST-LAST chooses other seeds.
#include <gtest/gtest.h>

#include <cstdlib>
#include <deque>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/sinks/file/appending_output.hpp"
#include "pipeline/sources/oracle/dump/byte_stream.hpp"
#include "tests/pipeline/engine/history_checks.hpp"
#include "tests/pipeline/engine/simulated_disk.hpp"
#include "tests/pipeline/run_support.hpp"

namespace redoflow::testing {
namespace {

constexpr const char* records_path = "/simulated/out/records";
constexpr const char* rejects_path = "/simulated/rejects/rows";
constexpr fault faults[] = {fault::kill, fault::power_cut, fault::full_disk, fault::one_error, fault::signal};

using command = std::vector<std::string>;  // Its files.

// A history, cut into dumps, and the commands that read them.
class scenario {
 public:
  scenario(std::uint64_t seed, int steps_max) : random(seed) {
    const bool assumes = below(8) == 0;
    options.assume_committed = assumes;
    options.mode = !assumes && below(8) == 0 ? run_mode::parse : run_mode::replay;
    options.skip_errors = below(3) == 0;
    source = make_history(seed, {static_cast<int>(10 + below(steps_max)), options.skip_errors, !assumes});
    options.tables = source.tables;
    options.formatting.transaction_markers = !assumes && options.mode == run_mode::replay && below(3) == 0;
    const auto form = static_cast<dump_form>(below(3));
    const finished_run plain = run_on(write_dump(source, form), options);
    EXPECT_EQ(plain.result.failure.value_or(""), "");
    records = plain.records;

    options.in_lockstep = true;
    options.block_bytes = std::size_t{1} << (10 + below(5));
    options.memory_limit = std::size_t{1} << (8 + below(12));
    options.checkpoint_interval = std::chrono::hours(below(8) == 0 ? 1 : 0);
    cut_into_dumps(form, !assumes && below(2) == 0);
  }

  std::uint64_t below(std::uint64_t end) { return random() % end; }

  run_result attempt(simulated_disk& disk, const command& files, byte_output* pipe = nullptr) {
    const stop_signal interrupt;
    disk.on_signal = [&] { interrupt.raise(); };
    options.files = files;
    try {
      state_folder state(disk, "/simulated/state", settings_of(options, false));
      const writing_state& last = state.found().writing;
      appending_output out(disk, records_path, file_access::usual, last.is_running ? &last.records : nullptr);
      appending_output rejects(disk, rejects_path, file_access::usual,
                               last.is_running ? &last.rejects : nullptr);
      line_sink rejected(borrowed(rejects), options);
      return run_to_lines(options, pipe != nullptr ? *pipe : out, [&](run_targets& targets) {
        targets.rejects = &rejected;
        targets.state = &state;
        targets.interrupt = &interrupt;
        targets.storage = &disk;
      });
    } catch (const storage_error& error) {
      return {.failure = error.what()};
    }
  }

  // Gives the calls that it took.
  std::uint64_t finish(simulated_disk& disk, const command& files, byte_output* pipe = nullptr) {
    const run_result result = attempt(disk, files, pipe);
    EXPECT_EQ(result.failure.value_or(""), "");
    expect_balanced(result.totals);
    totals.add(result.totals);
    const std::uint64_t calls = disk.calls();
    disk.restart();
    return calls;
  }

  void attempt_with(fault kind, std::uint64_t at_call, simulated_disk& disk, const command& files,
                    byte_output* pipe = nullptr) {
    disk.plan(kind, at_call);
    const run_result result = attempt(disk, files, pipe);
    if (disk.restart()) ++faults_struck;
    EXPECT_TRUE(!result.failure || result.failure->find("a simulated fault") != std::string::npos)
        << result.failure.value_or("");
    totals.add(result.totals);
  }

  void expect_model_agrees() const {
    if (options.mode == run_mode::parse) return;
    std::vector<model_change> good;
    std::copy_if(source.changes.begin(), source.changes.end(), std::back_inserter(good),
                 [](const model_change& each) { return !each.bad; });
    expect_changes(records, good);
  }

  std::mt19937_64 random;
  history source;
  run_options options;
  std::string records;  // Of a run with no state, no spill and no fault.
  std::vector<command> commands;
  counts totals;
  std::uint64_t faults_struck = 0;

 private:
  std::size_t row_start_from(std::size_t index) const {
    while (index > 0 && index < source.rows.size() && source.rows[index - 1].continued) ++index;
    return index;
  }

  // A row with no text, or a piece of a few bytes, can equal one just before it. A dump that starts there
  // may be refused, so this goes back to the first row of that SCN.
  std::size_t clear_start_from(std::size_t index) const {
    const auto& rows = source.rows;
    if (index >= rows.size() || rows[index].sql.size() >= 4) return index;
    while (index > 0 && rows[index - 1].scn == rows[index].scn) --index;
    return index;
  }

  // A dump may start before the last one ended. Within one command it may also end inside a statement.
  void cut_into_dumps(dump_form form, bool one_for_each_command) {
    history part;
    std::size_t end = 0;
    std::size_t last_end = 0;
    for (std::uint64_t left = 1 + below(3); left > 0; --left) {
      const bool is_inside_row = row_start_from(end) != end;
      const std::size_t begin =
          clear_start_from(is_inside_row || below(2) == 0 ? end : row_start_from(below(end + 1)));
      end = left == 1 ? source.rows.size() : end + below(source.rows.size() - end + 1);
      if (one_for_each_command || begin != last_end) end = row_start_from(end);
      last_end = end;
      part.rows.assign(source.rows.begin() + begin, source.rows.begin() + end);
      if (part.rows.empty()) continue;
      if (commands.empty() || one_for_each_command) commands.emplace_back();
      commands.back().push_back(dumps_.emplace_back(write_dump(part, form)).path());
    }
  }

  std::deque<temporary_file> dumps_;
};

std::pair<std::uint64_t, std::uint64_t> chosen_seeds() {
  const char* range = std::getenv("REDOFLOW_SEEDS");
  if (range == nullptr) return {1, 300};
  return {std::stoull(range), std::stoull(range + std::string_view(range).find('-') + 1)};
}

TEST(simulation, output_files_are_exact_after_any_faults) {
  const auto [first, last] = chosen_seeds();
  counts totals;
  std::uint64_t faults_struck = 0;
  for (std::uint64_t seed = first; seed <= last && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    scenario given(seed, 120);
    given.expect_model_agrees();
    simulated_disk sound(seed);
    simulated_disk failing(seed);
    for (const command& files : given.commands) {
      const std::uint64_t calls = given.finish(sound, files);
      for (std::uint64_t left = 1 + given.below(5); left > 0; --left)
        given.attempt_with(faults[given.below(5)], given.below(calls / (1 + given.below(3)) + 1), failing,
                           files);
      given.finish(failing, files);
    }
    expect_same_text(sound.content_of(records_path), given.records);
    // What a run that has ended reported as written must outlast the power.
    failing.plan(fault::power_cut, 0);
    failing.restart();
    expect_same_text(failing.content_of(records_path), given.records);
    expect_same_text(failing.content_of(rejects_path), sound.content_of(rejects_path));
    totals.add(given.totals);
    faults_struck += given.faults_struck;
  }
  fmt::print("seeds {} to {}: {} faults, {} spills, {} rows carried, {} repeated, {} rejected\n", first, last,
             faults_struck, totals[counter::transactions_spilled], totals[counter::rows_carried],
             totals[counter::rows_repeated], totals[counter::rejected]);
  if (last - first < 50) return;
  for (const counter each :
       {counter::transactions_spilled, counter::rows_carried, counter::rows_repeated, counter::rejected})
    EXPECT_GT(totals[each], last - first) << static_cast<int>(each);
  EXPECT_GT(faults_struck, 2 * (last - first));
}

TEST(simulation, every_call_may_meet_every_fault) {
  for (std::uint64_t seed = 1; seed <= 3 && !HasFailure(); ++seed) {
    scenario given(seed, 20);
    given.options.checkpoint_interval = {};
    given.options.block_bytes = given.records.size() / 4 + 1024;
    given.options.memory_limit = 256;
    command all;
    for (const command& each : given.commands) all.insert(all.end(), each.begin(), each.end());
    simulated_disk sound(seed);
    const std::uint64_t calls = given.finish(sound, all);
    for (std::uint64_t call = 0; call < calls && !HasFailure(); ++call) {
      for (const fault kind : faults) {
        SCOPED_TRACE(fmt::format("seed {}, call {}, fault {}", seed, call, static_cast<int>(kind)));
        simulated_disk disk(call);
        given.attempt_with(kind, call, disk, all);
        given.finish(disk, all);
        expect_same_text(disk.content_of(records_path), given.records);
      }
    }
    EXPECT_EQ(given.faults_struck, calls * std::size(faults));
  }
}

TEST(simulation, a_pipe_gets_every_change_and_its_key_tells_the_repeats) {
  std::size_t repeats = 0;
  for (std::uint64_t seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    scenario given(seed, 120);
    if (given.options.mode == run_mode::parse || given.options.assume_committed) continue;
    simulated_disk disk(seed);
    string_output pipe;
    for (const command& files : given.commands) {
      for (int left = 3; left > 0; --left)
        given.attempt_with(fault::power_cut, given.below(60), disk, files, &pipe);
      given.finish(disk, files, &pipe);
    }
    const auto first_of_each_key = [&](const std::string& text) {
      std::map<std::string, flat_record> seen;
      std::vector<flat_record> firsts;
      for (flat_record& each : read_records(text)) {
        if (!each.contains("seq")) continue;
        const auto [known, is_new] = seen.try_emplace(each["commit_scn"] + each["xid"] + each["seq"], each);
        EXPECT_EQ(known->second, each);
        is_new ? firsts.push_back(each) : void(++repeats);
      }
      return firsts;
    };
    EXPECT_EQ(first_of_each_key(pipe.text), first_of_each_key(given.records));
  }
  EXPECT_GT(repeats, 0U);
}

TEST(simulation, a_garbled_spill_file_stops_the_run_before_any_wrong_record) {
  const history source = make_history(1);
  const temporary_file dump(write_dump(source, dump_form::csv));
  run_options options = reading(dump.path(), source.tables);
  const std::string records = run_on(write_dump(source, dump_form::csv), options).records;
  options.block_bytes = 4096;
  options.memory_limit = 256;
  simulated_disk disk(1);
  disk.garbles_spill = true;
  string_output out;
  const run_result result =
      run_to_lines(options, out, [&](run_targets& targets) { targets.storage = &disk; });
  EXPECT_NE(result.failure.value_or("").find("does not hold what was written"), std::string::npos);
  EXPECT_TRUE(records.starts_with(out.text));
}

}  // namespace
}  // namespace redoflow::testing
