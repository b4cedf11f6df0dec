// A change log that spills at random moments must answer as a plain list does.
#include "pipeline/engine/transaction/change_log.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "pipeline/sources/oracle/redo/row_builder.hpp"
#include "tests/pipeline/engine/simulated_disk.hpp"

namespace redoflow::testing {
namespace {

class row_maker {
 public:
  const row& make(const std::string& row_id, const std::string& sql, bool is_undo = false) {
    byte_buffer& out = buffers_.emplace_back();
    row piece;
    piece.code = 3;
    piece.is_undo = is_undo;
    piece.sql_size = sql.copy(builder_.sql_room(out, sql.size()), sql.size());
    row_texts texts;
    texts[row_text::row_id] = row_id;
    builder_.add_piece(out, piece, texts);
    builder_.seal(out);
    byte_buffer exact;
    exact.append(out.view());
    out = std::move(exact);
    return *reinterpret_cast<const row*>(out.data());
  }

 private:
  selection all_{{}};
  row_builder builder_{all_, 1 << 20};
  std::deque<byte_buffer> buffers_;
};

using place = change_log::place;

TEST(change_log, answers_alike_wherever_its_rows_are) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    simulated_disk disk(seed);
    spill_store store(disk, "spill", 4096 << seed % 3);
    row_maker rows;
    change_log log;
    std::vector<const row*> plain;
    const auto any_row_id = [&] { return fmt::format("AAAX4k{:012}", random() % (seed % 2 == 0 ? 3 : 700)); };
    const auto last_where = [&](std::size_t end, auto holds) {
      while (end-- > 0) {
        if (plain[end] != nullptr && holds(*plain[end])) return static_cast<place>(end);
      }
      return change_log::none;
    };
    const auto anything = [](const row&) { return true; };

    for (int step = 0; step < 4000; ++step) {
      const std::uint64_t choice = random() % 100;
      if (choice < (step < 2500 ? 75U : 20U) || plain.empty()) {
        const std::string sql =
            std::to_string(step) + std::string(random() % 50 == 0 ? random() % 20'000 : 9, 'x');
        log.add(*plain.emplace_back(&rows.make(any_row_id(), sql)), step);
      } else if (choice < 97) {
        const row& undo = rows.make(any_row_id(), "undo", true);
        const place found = log.find_by_row_id(undo);
        ASSERT_EQ(found,
                  last_where(plain.size(), [&](const row& each) { return each.row_id() == undo.row_id(); }));
        if (found == change_log::none) continue;
        const place first = found - std::min<place>(found, random() % 40 == 0 ? random() % 150 : 0);
        log.cancel(first, found);
        std::fill(plain.begin() + first, plain.begin() + found + 1, nullptr);
      } else {
        log.spill(store);
      }
      ASSERT_EQ(log.top(), last_where(plain.size(), anything));
      const place probe = random() % plain.size();
      ASSERT_EQ(log.below(probe), last_where(probe, anything));
      const auto next =
          std::find_if(plain.begin() + probe, plain.end(), [](const row* each) { return each; });
      ASSERT_EQ(log.first_from(probe), next == plain.end() ? change_log::none : next - plain.begin());
      if (next == plain.end()) continue;
      ASSERT_EQ(log.at(next - plain.begin()).sql(), (*next)->sql());
    }
    EXPECT_EQ(log.row_count(), plain.size() - std::count(plain.begin(), plain.end(), nullptr));
  }
}

TEST(spill_file, reuses_the_room_of_what_is_released) {
  simulated_disk disk(1);
  spill_file file(disk, "spill", 4096);
  std::mt19937_64 random(1);
  std::vector<std::pair<spill_file::piece, std::string>> held;
  std::uint64_t end = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::string bytes(1 + random() % (step % 10 == 0 ? 12'000 : 900), static_cast<char>(step));
    held.emplace_back(file.put(bytes), bytes);
    end = std::max(end, held.back().first.offset + bytes.size());
    if (held.size() < 20) continue;
    std::swap(held[random() % held.size()], held.back());
    std::string read(held.back().second.size(), '?');
    file.get(held.back().first, read.data());
    ASSERT_EQ(read, held.back().second);
    file.release(held.back().first);
    held.pop_back();
  }
  EXPECT_LT(end, 20 * 12'000U);
}

}  // namespace
}  // namespace redoflow::testing
