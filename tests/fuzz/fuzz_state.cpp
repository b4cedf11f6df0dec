// A state folder, then a dump. The input is a byte of options, and after it the checkpoint's contents, the
// journal's and the dump, with a separator between them. Their frames are made here, so checksums hide
// nothing.
//
// A state that opens must open again once it has been rewritten, and must then give the same rows, whether or
// not they spill.
#include <deque>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/engine/transaction/tracking_assembler.hpp"
#include "pipeline/sources/oracle/dump/dump_source.hpp"
#include "tests/fuzz/support.hpp"
#include "tests/pipeline/engine/simulated_disk.hpp"

namespace redoflow::fuzz {
namespace {

using testing::simulated_disk;

constexpr std::string_view separator = "\x1e\x1e\x1e";

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(input.size(), part.size() + separator.size()));
  return part;
}

void lay_out(simulated_disk& disk, std::string contents, std::string_view journal, bool is_framed) {
  const std::uint64_t journal_bytes = write_frame(*disk.open("/s/journal.1", {}), 0, journal);
  if (!is_framed) return disk.put("/s/checkpoint", contents);
  try {
    checkpoint read;
    archive_reader{contents}(read);
    read.reading.journal = {1, journal_bytes};
    contents.clear();
    archive_writer{contents}(read);
  } catch (const damaged_state&) {
    // The folder must refuse it too.
  }
  const std::string first_line = "redoflow state 1\n";
  disk.put("/s/checkpoint", first_line);
  write_frame(*disk.open("/s/checkpoint", {}), first_line.size(), contents);
}

// Gives the rows that come out, or nothing when the state is refused. With no dump, the run is interrupted.
std::optional<std::string> go_on(simulated_disk& disk, const run_options& options,
                                 std::optional<std::string_view> dump) {
  static const selection wanted({});
  struct : sink_of<list_chunk<int>> {
    std::unique_ptr<batch_encoder> make_encoder(const selection& /*wanted*/) override { return nullptr; }
    std::size_t take(list_chunk<int>& /*output*/, const chunk_outline& /*outline*/) override { return 0; }
  } nowhere;
  const dump_source input(options);
  const run_plan plan(options, input, {nowhere});
  static const stop_signal never;
  std::vector<std::string> files = {"dump"};
  std::optional<state_folder> state;
  std::deque<dump_block> blocks;
  std::optional<tracking_assembler> assembly;
  try {
    state.emplace(disk, "/s", std::vector<setting>{});
    assembly.emplace(plan, input, source_start{&state->found().reading, false, never},
                     run_targets{.records = nowhere, .state = &*state, .storage = &disk}, wanted, files);
  } catch (const storage_error&) {
    return std::nullopt;
  }

  static dump_splitter rows_of({}, wanted);
  block_reader reader([&] { return stream_of(std::string(dump.value_or(""))); }, dump_columns,
                      {.block_bytes = 1024, .tracked = tracked_input{{"dump", true}, nullptr}});
  std::string rows;
  std::vector<block*> freed;
  for (batch out; !out.ends_run;) {
    if (!assembly->has_batch()) {
      dump_block& work = blocks.emplace_back();
      if (dump) reader.next(work.text);
      work.needs_crc = true;
      rows_of.split(work);
      work.is_interrupted = !dump;
      work.ends_input = work.text.ends_file || !dump;
      assembly->take(work);
    }
    assembly->fill(out);
    for (const batch_row& each : out.rows)
      rows += fmt::format("{} {} {}\n", describe_row(files[each.source->file], *each.source), each.seq,
                          each.source->sql());
    if (out.failure) rows += out.failure->what();
    for (const auto& each : {out.checkpoint_before, out.checkpoint}) {
      if (each) state->save(each->reading, {}, each->journal.get());
    }
    out.copies.make();
    assembly->recycle(out, freed);
  }
  return rows;
}

}  // namespace

void check_input(std::string_view input) {
  if (input.empty()) return;
  const char choices = input.front();
  input.remove_prefix(1);
  const std::string contents(take_part(input));
  const std::string_view journal = take_part(input);
  run_options options;
  options.assume_committed = (choices & 1) != 0;
  options.allow_gaps = true;
  if ((choices & 3) == 2) options.max_transaction_length = std::chrono::seconds(5);
  options.checkpoint_interval = {};

  simulated_disk direct(0);
  simulated_disk rewritten(0);
  for (simulated_disk* each : {&direct, &rewritten}) lay_out(*each, contents, journal, (choices & 60) != 60);
  const std::optional<std::string> rows = go_on(direct, options, input);
  if (!rows) return;
  options.memory_limit = 1;
  require(go_on(rewritten, options, std::nullopt).has_value(), "a state opens under any memory limit");
  require_same(go_on(rewritten, options, input).value_or("refused"), *rows,
               "a rewritten state gives the same rows");
  for (simulated_disk* each : {&direct, &rewritten})
    require(go_on(*each, options, std::nullopt).has_value(), "a state that was written here opens");
}

}  // namespace redoflow::fuzz

REDOFLOW_FUZZ_TARGET
