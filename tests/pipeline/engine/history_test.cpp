// Replays random histories and compares the outcome with what the model database did.
#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "tests/pipeline/engine/history_checks.hpp"
#include "tests/pipeline/run_support.hpp"

namespace redoflow::testing {
namespace {

constexpr std::uint64_t seeds = 40;

template <typename check>
void for_histories(std::uint64_t count, const history_options& options, check body) {
  for (std::uint64_t seed = 1; seed <= count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    body(make_history(seed, options));
  }
}

run_options options_for(const history& source, std::size_t threads = 1, std::size_t block_bytes = 512 << 10) {
  run_options options;
  options.tables = source.tables;
  options.threads = threads;
  options.block_bytes = block_bytes;
  return options;
}

finished_run replay(const std::string& dump, const run_options& options) {
  finished_run done = run_on(dump, options);
  EXPECT_EQ(done.result.failure.value_or(""), "");
  return done;
}

template <typename predicate>
std::vector<model_change> changes_where(const history& source, predicate keep) {
  std::vector<model_change> kept;
  std::copy_if(source.changes.begin(), source.changes.end(), std::back_inserter(kept), keep);
  return kept;
}

TEST(history, generator_produces_every_feature) {
  std::set<std::string> seen;
  std::string values;
  std::set<std::size_t> lengths;
  std::set<std::size_t> quote_offsets;
  for_histories(seeds, {}, [&](const history& source) {
    seen.insert(source.features.begin(), source.features.end());
    for (const auto& change : source.changes) {
      for (const auto& [path, value] : change.record) {
        if (!path.starts_with("after.")) continue;
        if (path.starts_with("after.ADDED_")) seen.insert("added column");
        if (value == "null") seen.insert("NULL");
        values += value.substr(1);
        lengths.insert(value.size() - 1);
        for (std::size_t at = 1; at < value.size(); ++at)
          if (value[at] == '\'') quote_offsets.insert(at - 1);
      }
    }
  });
  for (const char* feature :
       {"ROWID terms", "no ROWID terms", "alias", "interleaving", "long-lived transaction",
        "nested savepoints", "ROW_ID reuse", "undo out of order", "full rollback", "open transaction",
        "empty commit", "NULL", "absent columns", "no old values", "added column", "empty last piece",
        "cut inside a character", "cut inside a doubled quote"})
    EXPECT_TRUE(seen.contains(feature)) << feature;
  for (const std::string lob : {"LOB fill", "LOB insert with writes", "empty LOB insert", "LOB rewrite",
                                "update with LOB rows", "update closed by short LOBs"})
    EXPECT_TRUE(seen.contains(lob) && seen.contains("undone " + lob)) << lob;
  for (const char* feature : {"undone DBMS_LOB.WRITE", "undone DBMS_LOB.TRIM", "undone DBMS_LOB.ERASE",
                              "self-contained LOB rows", "split LOB rows"})
    EXPECT_TRUE(seen.contains(feature)) << feature;
  for (const char* op : {"insert", "update", "delete"})
    for (const char* name : {"CRATE", "Pilot's (log), set", "WIDE", "WAYBILL"})
      EXPECT_TRUE(seen.contains(fmt::format("{} {}", op, name))) << op << " " << name;
  for (const char* piece : {"\"", "\\", "\r\n", "' where ", "\u00f8", "\U0001d11e"})
    EXPECT_NE(values.find(piece), std::string::npos) << piece;
  for (char control = 0; control < 32; ++control) EXPECT_NE(values.find(control), std::string::npos);
  for (std::size_t offset = 0; offset <= 192; ++offset) EXPECT_TRUE(quote_offsets.contains(offset)) << offset;
  for (const std::size_t width : {32, 64, 128, 192})
    for (const std::size_t length : {width - 1, width, width + 1}) EXPECT_TRUE(lengths.contains(length));
}

TEST(history, records_are_the_committed_changes) {
  for_histories(seeds, {}, [](const history& source) {
    expect_changes(replay(write_dump(source, dump_form::csv), options_for(source)).records, source.changes);
  });
}

TEST(history, without_internal_rows_a_transaction_is_right_or_rejected_whole) {
  std::size_t kept = 0;
  std::size_t rejected = 0;
  for_histories(4 * seeds, {.internal_rows = false}, [&](const history& source) {
    run_options options = options_for(source);
    options.skip_errors = true;
    const finished_run done = replay(write_dump(source, dump_form::csv), options);
    std::set<std::string> undecided;
    for (const flat_record& each : read_records(done.rejects)) {
      if (!each.contains("error")) continue;
      EXPECT_NE(each.at("error").find("Cure: export the INTERNAL rows"), std::string::npos)
          << each.at("error");
      undecided.insert(each.at("XID"));
    }
    const auto decided = changes_where(
        source, [&](const auto& change) { return !undecided.contains(change.record.at("xid")); });
    expect_changes(done.records, decided);
    kept += decided.size();
    rejected += source.changes.size() - decided.size();
  });
  EXPECT_GT(rejected, 0);
  EXPECT_GT(kept, 10 * rejected);
}

TEST(history, overlapping_inputs_give_what_one_clean_input_gives) {
  for (const bool assumes : {false, true}) {
    for_histories(seeds, {.control_rows = !assumes}, [&](const history& source) {
      run_options options = options_for(source, 2, 3000);
      options.assume_committed = assumes;
      const finished_run clean = replay(write_dump(source, dump_form::csv), options);
      // As `where scn between` cuts them.
      const std::uint64_t span = source.rows.back().scn - source.rows.front().scn;
      const auto part = [&](std::uint64_t from_percent, std::uint64_t to_percent, dump_form form) {
        history cut;
        std::copy_if(source.rows.begin(), source.rows.end(), std::back_inserter(cut.rows),
                     [&](const dump_row& each) {
                       const std::uint64_t offset = each.scn - source.rows.front().scn;
                       return offset >= span * from_percent / 100 && offset <= span * to_percent / 100;
                     });
        return write_dump(cut, form);
      };
      const finished_run joined =
          run_on_several({part(0, 40, dump_form::csv), part(25, 70, dump_form::json_lines),
                          part(30, 50, dump_form::csv), part(70, 100, dump_form::csv)},
                         options);
      EXPECT_EQ(joined.result.failure.value_or(""), "");
      expect_same_text(joined.records, clean.records);
      expect_balanced(joined.result.totals);
    });
  }
}

TEST(history, ledger_has_the_counts_of_the_model) {
  for_histories(seeds, {}, [](const history& source) {
    const counts totals = replay(write_dump(source, dump_form::csv), options_for(source)).result.totals;
    EXPECT_EQ(ledger_of(totals), ledger_of(source.ledger));
    expect_balanced(totals);
  });
}

TEST(history, seq_rises_from_zero_and_schema_lines_keep_up_with_ddl) {
  for_histories(seeds / 2, {}, [](const history& source) {
    std::map<std::string, std::size_t> columns;
    std::map<std::string, long> last_seq;
    std::size_t next = 0;
    for (const auto& record :
         read_records(replay(write_dump(source, dump_form::csv), options_for(source)).records)) {
      if (is(record, "schema")) {
        std::size_t count = 0;
        while (record.contains(fmt::format("columns.{}.name", count))) ++count;
        EXPECT_GT(count, std::exchange(columns[record.at("table")], count));
        continue;
      }
      const model_change& change = source.changes.at(next++);
      if (is(record, "ddl")) continue;
      ASSERT_EQ(columns[record.at("table")], change.columns_at_commit);
      const long seq = std::stol(record.at("seq"));
      const auto last = last_seq.try_emplace(record.at("xid"), -1);
      ASSERT_TRUE(last.second ? seq == 0 : seq > last.first->second) << "seq " << seq;
      last.first->second = seq;
    }
    EXPECT_EQ(next, source.changes.size());
  });
}

TEST(history, output_ignores_form_threads_and_block_size) {
  for_histories(6, {}, [](const history& source) {
    const finished_run first = replay(write_dump(source, dump_form::csv), options_for(source));
    for (const dump_form form : {dump_form::csv, dump_form::json_lines, dump_form::json_array}) {
      const std::string dump = write_dump(source, form);
      for (const std::size_t threads : {1, 2, 8}) {
        for (const std::size_t block_bytes : {64, 1000, 20'000, 512 << 10}) {
          SCOPED_TRACE(
              fmt::format("form {}, {} threads, blocks of {}", static_cast<int>(form), threads, block_bytes));
          const finished_run other = replay(dump, options_for(source, threads, block_bytes));
          expect_same_text(other.records, first.records);
          ASSERT_EQ(ledger_of(other.result.totals), ledger_of(first.result.totals));
        }
      }
    }
  });
}

TEST(history, output_ignores_the_memory_limit) {
  for (const bool assumes : {false, true}) {
    for_histories(seeds / 4, {.control_rows = !assumes}, [&](const history& source) {
      const std::string dump = write_dump(source, dump_form::csv);
      run_options options = options_for(source, 3, 2048);
      options.assume_committed = assumes;
      const finished_run in_memory = replay(dump, options);
      for (const std::size_t limit : {1, 32 << 10}) {
        options.memory_limit = limit;
        const finished_run spilled = replay(dump, options);
        expect_same_text(spilled.records, in_memory.records);
        EXPECT_EQ(ledger_of(spilled.result.totals), ledger_of(in_memory.result.totals));
        EXPECT_GT(spilled.result.totals[counter::spilled_bytes],
                  in_memory.result.totals[counter::spilled_bytes]);
      }
    });
  }
}

TEST(history, output_ignores_kernel_and_fast_rules) {
  for_histories(12, {}, [](const history& source) {
    const std::string dumps[] = {write_dump(source, dump_form::csv),
                                 write_dump(source, dump_form::json_lines)};
    run_options options = options_for(source);
    const std::string first = replay(dumps[0], options).records;
    for (const auto* kernel : scan::available_kernels()) {
      for (const bool fast_rules : {true, false}) {
        SCOPED_TRACE(fmt::format("kernel {}, fast rules {}", kernel->name, fast_rules));
        options.scanning = {kernel, fast_rules};
        for (const auto& dump : dumps) expect_same_text(replay(dump, options).records, first);
      }
    }
  });
}

TEST(history, raw_output_replays_to_the_same_records) {
  for_histories(seeds / 2, {}, [](const history& source) {
    run_options options = options_for(source, 2, 5000);
    options.formatting.format = output_format::raw;
    const std::string raw = replay(write_dump(source, dump_form::csv), options).records;
    expect_changes(replay(raw, options_for(source)).records, source.changes);
  });
}

TEST(history, markers_bracket_the_transactions_that_emit) {
  for_histories(seeds / 2, {}, [](const history& source) {
    const auto line = [](const std::string& op, const flat_record& of) {
      return op + of.at("xid") + " " + of.at("commit_scn");
    };
    std::vector<std::string> wanted;
    const auto& changes = source.changes;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const auto apart = [&](std::size_t j) {
        return j >= changes.size() || changes[j].transaction != changes[i].transaction;
      };
      if (apart(i - 1)) wanted.push_back(line(flat_string("begin"), changes[i].record));
      wanted.push_back(line(changes[i].record.at("op"), changes[i].record));
      if (apart(i + 1)) wanted.push_back(line(flat_string("commit"), changes[i].record));
    }
    for (const std::size_t block_bytes : {64, 512 << 10}) {
      run_options options = options_for(source, 2, block_bytes);
      options.formatting.transaction_markers = true;
      std::vector<std::string> found;
      for (const auto& record : read_records(replay(write_dump(source, dump_form::csv), options).records))
        if (!is(record, "schema")) found.push_back(line(record.at("op"), record));
      EXPECT_EQ(found, wanted);
    }
  });
}

TEST(history, records_and_replayed_rejects_are_all_changes) {
  std::size_t planted = 0;
  for_histories(seeds / 2, {.bad_values = true}, [&](const history& source) {
    const auto good = changes_where(source, [](const auto& change) { return !change.bad; });
    const auto bad = changes_where(source, [](const auto& change) { return change.bad; });
    planted += bad.size();
    for (const std::size_t threads : {1, 8}) {
      run_options options = options_for(source, threads, threads == 1 ? 512 << 10 : 1000);
      options.skip_errors = true;
      const finished_run done = replay(write_dump(source, dump_form::csv), options);
      expect_changes(done.records, good);
      expect_balanced(done.result.totals);
      EXPECT_EQ(done.result.totals[counter::emitted], good.size());
      EXPECT_GE(done.result.totals[counter::rejected], bad.size());
      SCOPED_TRACE("replay of the rejects");
      options.skip_errors = false;
      options.tables = source.lenient_tables;
      expect_changes(replay(done.rejects, options).records, bad);
    }
  });
  EXPECT_GT(planted, seeds);
}

TEST(history, a_bad_value_stops_the_output_just_before_its_record) {
  std::size_t stops = 0;
  for_histories(seeds / 2, {.bad_values = true}, [&](const history& source) {
    bool stopped = false;
    const auto before = changes_where(source, [&](const auto& change) { return !(stopped |= change.bad); });
    stops += stopped ? 1 : 0;
    const std::string dump = write_dump(source, dump_form::csv);
    for (const std::size_t threads : {1, 2, 8}) {
      for (const std::size_t block_bytes : {64, 512 << 10}) {
        const finished_run done = run_on(dump, options_for(source, threads, block_bytes));
        EXPECT_EQ(done.result.failure.value_or("").find("CODE") != std::string::npos, stopped);
        expect_changes(done.records, before);
      }
    }
  });
  EXPECT_GT(stops, seeds / 4);
}

TEST(history, assume_committed_gives_input_order) {
  for_histories(seeds / 2, {.control_rows = false}, [](const history& source) {
    for (const std::size_t threads : {1, 8}) {
      run_options options = options_for(source, threads, threads == 1 ? 512 << 10 : 1000);
      options.assume_committed = true;
      const finished_run done = replay(write_dump(source, dump_form::csv), options);
      expect_changes(done.records, source.changes);
      EXPECT_EQ(ledger_of(done.result.totals), ledger_of(source.ledger));
    }
  });
}

// Each row is its transaction, code, ROW_ID and text. An undo row's code is negative. SCNs count from 1.
std::string small_dump(std::initializer_list<std::tuple<char, int, std::string, std::string>> rows) {
  history made;
  for (const auto& [transaction, code, row_id, sql] : rows)
    made.rows.push_back({std::abs(code), sql, code == 7 ? "" : "T", row_id, code < 0, false,
                         made.rows.size() + 1, "", std::string(16, transaction)});
  return write_dump(made, dump_form::csv);
}

std::vector<std::string> values_of(const std::string& key, const std::string& output) {
  std::vector<std::string> values;
  for (flat_record& record : read_records(output)) values.push_back(record[key]);
  return values;
}

const std::string no_row(18, 'A');
const std::string row_1 = "AAAW1bAAFAAAAJ+AAB";
const std::string row_2 = "AAAW1bAAFAAAAJ+AAC";
const std::string row_3 = "AAAW1bAAFAAAAJ+AAD";
const std::string update_1 = R"(update "PORT"."T" set "N" = 'y' where "ID" = '1';)";
const std::string locate_2 =
    R"(DECLARE loc_c CLOB; BEGIN select "B" into loc_c from "PORT"."T" where "ID" = '2' for update;)";
const std::string empty_lob = "dbms_lob.trim(loc_c, 0);";
const std::string insert_3 = R"(insert into "PORT"."T"("ID") values ('3');)";

TEST(small_history, lob_update_after_a_change_of_another_row_has_its_row_id) {
  const std::string dump = small_dump({{'1', 3, row_1, update_1},
                                       {'1', 9, no_row, locate_2},
                                       {'1', 11, no_row, empty_lob},
                                       {'1', 0, row_2, ""},
                                       {'1', 7, "", "commit;"}});
  EXPECT_EQ(values_of("row_id", replay(dump, {}).records),
            (std::vector{flat_string(row_1), flat_string(row_2)}));
}

TEST(small_history, assume_committed_keeps_an_unfolded_change_in_its_place) {
  const std::string insert_1 = R"(insert into "PORT"."T"("ID","N") values ('1','x');)";
  run_options options;
  options.assume_committed = true;
  for (const std::string& dump :
       {small_dump({{'1', 1, row_1, insert_1}, {'2', 1, row_3, insert_3}, {'1', 3, row_1, update_1}}),
        small_dump({{'1', 3, row_1, update_1},
                    {'2', 1, row_3, insert_3},
                    {'1', 9, no_row, locate_2},
                    {'1', 11, no_row, empty_lob},
                    {'1', 0, row_2, ""}})})
    EXPECT_EQ(values_of("scn", replay(dump, options).records), (std::vector<std::string>{"1", "2", "3"}))
        << dump;
}

TEST(small_history, a_rejected_insert_takes_its_lob_rows_along) {
  table waybill;
  waybill.name = {"", "PORT", "T"};
  waybill.columns = {make_column("ID", "NUMBER"), make_column("N", "NUMBER"), make_column("B", "CLOB")};
  run_options options;
  options.skip_errors = true;
  options.formatting.events = false;
  options.tables.emplace().put(waybill);
  const std::string insert = R"(insert into "PORT"."T"("ID","N","B") values ('2','abc',EMPTY_CLOB());)";
  const std::string fill = R"(update "PORT"."T" set "B" = 'x' where "ID" = '2';)";
  const finished_run done =
      replay(small_dump({{'1', 1, no_row, insert}, {'1', 3, row_2, fill}, {'1', 7, "", "commit;"}}), options);
  EXPECT_EQ(done.records, "");
  EXPECT_EQ(values_of("after.B", replay(done.rejects, {}).records), std::vector{flat_string("x")});
}

TEST(small_history, undo_of_lob_rows_spares_the_update_before_them_whatever_its_strings_hold) {
  for (const char* text : {"FULL_CRATE", "EMPTY_CRATE", "EMPTY_CLOB()"}) {
    const std::string kept = fmt::format(R"(update "PORT"."T" set "N" = '{}' where "ID" = '2';)", text);
    const std::string dump = small_dump({{'1', 3, row_2, kept},
                                         {'1', 9, no_row, locate_2},
                                         {'1', 11, no_row, empty_lob},
                                         {'1', 0, row_2, ""},
                                         {'1', -3, row_2, R"(update "PORT"."T" set "B" = NULL;)"},
                                         {'1', 7, "", "commit;"}});
    EXPECT_EQ(values_of("after.N", replay(dump, {}).records), std::vector{flat_string(text)});
  }
}

}  // namespace
}  // namespace redoflow::testing
