// A source and a sink that know nothing of Oracle. docs/connectors.md goes through them.

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <numeric>
#include <utility>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/engine/run.hpp"
#include "tests/pipeline/engine/simulated_disk.hpp"

namespace redoflow::testing {
namespace {

// Its log is the numbers from 1 to `last`. Each is a transaction that inserts a row into the table NUMBERS.
class counting_source final : public source {
 public:
  explicit counting_source(std::uint64_t last) : last_(last) {}

  source_traits traits() const override { return {.order = ordering::committed}; }
  std::unique_ptr<reader> open(const source_start& start) override {
    const bool resumes = start.saved != nullptr && !start.saved->token.empty();
    return std::make_unique<number_reader>(resumes ? std::stoull(start.saved->token) : acknowledged.load(),
                                           last_);
  }
  void acknowledge(std::string_view token) override { acknowledged = std::stoull(std::string(token)); }

  std::unique_ptr<block> make_block() const override { return std::make_unique<number_block>(); }
  std::unique_ptr<splitter> make_splitter(const selection&) const override {
    return std::make_unique<number_splitter>();
  }
  std::unique_ptr<decoder> make_decoder(const selection&) const override {
    return std::make_unique<number_decoder>();
  }

  std::atomic<std::uint64_t> acknowledged = 0;

 private:
  struct number_block final : block {
    void drop_input() override { value = 0; }

    std::uint64_t value = 0;
    row header;
    commit_facts commit;
  };

  struct number_reader final : reader {
    number_reader(std::uint64_t from, std::uint64_t to) : done(from), last(to) {}

    std::vector<std::string> input_names() const override { return {"numbers"}; }
    void next(block& work) override {
      work.drop_input();
      work.ends_input = done == last;
      if (work.ends_input) return;
      static_cast<number_block&>(work).value = ++done;
      work.resume_token = std::to_string(done);
      work.pauses = done % 100 == 0;
    }

    std::uint64_t done;
    std::uint64_t last;
  };

  struct number_splitter final : splitter {
    void split(block& any) override {
      auto& work = static_cast<number_block&>(any);
      work.committed = {};
      if (work.value == 0) return;
      work.header = {.scn = work.value, .kind = row_kind::insert, .has_scn = true};
      work.commit = {.id = work.value, .scn = work.value};
      work.committed.rows = {{&work.header}};
      work.committed.segments = {{&work.commit, 1, true}};
    }
  };

  struct number_decoder final : decoder {
    void use(const dictionary&) override {}
    std::optional<parse_failure> decode(const row& source, bool, record& change, std::string_view&) override {
      digits = std::to_string(source.scn);
      value = {digits.data(), static_cast<std::uint32_t>(digits.size()), 0, value_kind::decimal};
      change = {.table = &numbers, .after = {&value, 1}};
      return std::nullopt;
    }

    relation numbers = {.name = {"", "", "NUMBERS"}, .columns = {{.name = "N"}}, .serial = 1};
    std::string digits;
    field value;
  };

  std::uint64_t last_;
};

// Keeps each change's first value.
class collecting_sink : public sink_of<list_chunk<std::uint64_t>> {
 public:
  std::unique_ptr<batch_encoder> make_encoder(const selection&) override {
    return std::make_unique<first_values>();
  }
  void open() override { numbers.resize(committed); }
  pending_commit commit() override {
    committed = numbers.size();
    return committed_already({"numbers", committed});
  }

  std::vector<std::uint64_t> numbers;
  std::size_t committed = 0;

 protected:
  std::size_t take(list_chunk<std::uint64_t>& values, const chunk_outline&) override {
    numbers.insert(numbers.end(), values.items.begin(), values.items.end());
    return 0;
  }

 private:
  struct first_values final : encoder_of<list_chunk<std::uint64_t>> {
    void add_change(const origin&, const record& change, std::string_view) override {
      out_->items.push_back(std::stoull(std::string(change.after.front().text())));
    }
  };
};

std::vector<std::uint64_t> up_to(std::size_t last) {
  std::vector<std::uint64_t> all(last);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

const engine_options two_threads = {.threads = 2, .checkpoint_interval = {}};

TEST(OwnConnectors, ChangesComeInOrderAndAreAcknowledged) {
  counting_source input(1234);
  collecting_sink output;
  const run_result result = run(two_threads, input, {output});
  EXPECT_EQ(result.failure, std::nullopt);
  EXPECT_EQ(output.numbers, up_to(1234));
  EXPECT_EQ(input.acknowledged, 1234U);
  EXPECT_EQ(result.tables.at("NUMBERS")[0], 1234U);
}

TEST(OwnConnectors, AStateKeepsTheResumeToken) {
  simulated_disk disk(1);
  collecting_sink output;
  for (const std::uint64_t last : {7, 7, 20}) {
    counting_source input(last);
    state_folder state(disk, "/simulated/state", {});
    EXPECT_EQ(run(two_threads, input, {.records = output, .state = &state}).failure, std::nullopt);
    EXPECT_EQ(output.numbers, up_to(last));
  }
}

TEST(OwnConnectors, ARestartGoesOnFromTheLastCommitAndCountsEachChangeOnce) {
  struct : collecting_sink {
    std::size_t take(list_chunk<std::uint64_t>& values, const chunk_outline& outline) override {
      if (numbers.size() == 250 && !std::exchange(has_dropped, true)) throw restart_needed();
      return collecting_sink::take(values, outline);
    }
    bool has_dropped = false;
  } output;
  counting_source input(400);
  const run_result result = run(two_threads, input, {output});
  EXPECT_TRUE(output.has_dropped);
  EXPECT_EQ(output.numbers, up_to(400));
  EXPECT_EQ(result.totals[counter::emitted], 400U);
}

// The commit after change 5 ends only when change 6 has been written, and then it fails.
TEST(OwnConnectors, TheStagesGoOnDuringACommitAndARefusedOneIsNotAcknowledged) {
  struct : collecting_sink {
    pending_commit commit() override {
      return numbers.size() == 5 ? slow.get_future() : collecting_sink::commit();
    }
    std::size_t take(list_chunk<std::uint64_t>& values, const chunk_outline& outline) override {
      if (numbers.size() == 5) slow.set_exception(std::make_exception_ptr(run_failure("refused")));
      return collecting_sink::take(values, outline);
    }
    std::promise<std::optional<output_position>> slow;
  } output;
  simulated_disk disk(1);
  state_folder state(disk, "/simulated/state", {});
  counting_source input(50);
  EXPECT_EQ(run(two_threads, input, {.records = output, .state = &state}).failure, "refused");
  EXPECT_EQ(output.numbers, up_to(6));
  EXPECT_EQ(input.acknowledged, 4U);
  EXPECT_EQ(state_folder::peek(disk, "/simulated/state")->reading.token, "4");
}

}  // namespace

}  // namespace redoflow::testing
