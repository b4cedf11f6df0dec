// Counts calls of operator new, to show that a statement costs none once the buffers have grown.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <sstream>

#include "bench/workload/database.hpp"
#include "bench/workload/dump.hpp"
#include "pipeline/sources/oracle/dump/dictionary_file.hpp"
#include "tests/pipeline/run_support.hpp"

namespace {
std::atomic<std::size_t> allocations = 0;

void* counted(std::size_t size, std::size_t alignment) noexcept {
  ++allocations;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

void* counted_or_throw(std::size_t size, std::size_t alignment) {
  if (void* memory = counted(size, alignment)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void release(void* memory) noexcept { std::free(memory); }
}  // namespace

// Every form, since a sanitizer brings its own of each.
void* operator new(std::size_t size) { return counted_or_throw(size, 16); }
void* operator new[](std::size_t size) { return counted_or_throw(size, 16); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return counted(size, 16); }
void* operator new[](std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return counted(size, 16); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return counted_or_throw(size, std::max<std::size_t>(16, static_cast<std::size_t>(alignment)));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete[](void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace redoflow::testing {
namespace {

dictionary dictionary_of(const workload::spec& spec) {
  std::ostringstream text;
  workload::write_dictionary(workload::make_tables(spec), text);
  dictionary tables;
  load_dictionary(temporary_file(text.str()).path(), "", tables);
  return tables;
}

TEST(Allocations, AWarmParserMakesNone) {
  for (const std::string& name : workload::spec_names()) {
    SCOPED_TRACE(name);
    const workload::spec spec = workload::named_spec(name);
    workload::database source(spec);
    std::vector<std::string> statements(500);
    for (std::string& sql : statements) sql = source.next().sql;

    parser reader({}, dictionary_of(spec));
    record change;
    const auto count_for_a_pass = [&] {
      const std::size_t before = allocations;
      for (const std::string& sql : statements) EXPECT_FALSE(reader.parse(sql, change));
      return allocations - before;
    };
    EXPECT_GT(count_for_a_pass(), 0U);
    count_for_a_pass();
    EXPECT_EQ(count_for_a_pass(), 0U);
  }
}

struct discarding_output : byte_output {
  void write(std::string_view /*lines*/) override {}
};

// Pools still grow now and then, when a block or a transaction is the largest so far.
TEST(Allocations, AReplayMakesNoneForEachStatement) {
  for (const workload::dump_format format : {workload::dump_format::csv, workload::dump_format::jsonl}) {
    const workload::spec spec = workload::named_spec("narrow");
    const temporary_file dump;
    std::ofstream out(dump.path(), std::ios::binary);
    constexpr std::uint64_t changes = 120'000;
    workload::write_dump(spec, {.format = format, .changes = changes}, out);
    out.close();

    std::size_t at_half = 0;
    std::size_t at_end = 0;
    const auto progress = [&](const counts& totals) {
      (totals[counter::emitted] < changes / 2 ? at_half : at_end) = allocations;
    };
    discarding_output records;
    const run_result result = run_to_lines(reading(dump.path(), dictionary_of(spec)), records,
                                           [&](run_targets& targets) { targets.progress = progress; });
    ASSERT_FALSE(result.failure);
    ASSERT_GT(at_half, 0U);
    EXPECT_LT(at_end - at_half, changes / 2 / 100);
  }
}

}  // namespace
}  // namespace redoflow::testing
