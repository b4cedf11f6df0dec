// The unit of work after assembly: some hundred KB of rows in output order, and then their records.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "parser/ddl/ddl.hpp"
#include "pipeline/base/byte_buffer.hpp"
#include "pipeline/engine/spill/spill_store.hpp"
#include "pipeline/engine/transaction/row_copies.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/row.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

struct block;
struct pending_checkpoint;

// What a transaction's records share. Does not change once its first row is in a batch.
struct commit_facts {
  std::optional<xid> id;
  std::optional<std::uint64_t> scn;
  std::string time;
  std::string user;
  std::string rejection;  // The message, when none of the transaction may be emitted.
};

// Why a row is rejected without being parsed.
enum class row_defect : std::uint8_t { none, its_transaction, no_text, unknown_table };

struct batch_row {
  const row* source;
  std::uint32_t seq;
  bool joins_previous;  // May fold into the rows before it.
  row_defect defect;
};

// Rows of one transaction.
struct segment {
  const commit_facts* commit;  // Null in `parse`.
  std::size_t rows_end;
  bool closes;              // The transaction has no later rows.
  bool is_expired = false;  // Its rows go to the rejects as they are.
  std::size_t output_end = 0;
};

// One table's totals for one encoder. The encoder owns it; only the writer changes it.
struct table_tally {
  table_name name;
  std::array<std::uint64_t, 4> changes = {};
  std::uint64_t announced_revision = 0;
};

struct table_use {
  table_tally* tally;
  const table* definition;  // Null when the dictionary lacks it.
  std::size_t first_output;
  std::array<std::uint32_t, 4> changes = {};
};

struct batch {
  // From the assembler. Rows and facts stay valid until the batch has been written.
  std::size_t number = 0;
  dictionary tables;
  std::uint64_t tables_version = 0;
  std::vector<batch_row> rows;
  std::vector<segment> segments;
  std::optional<ddl_outcome> ddl;  // Of the last row. DDL ends a batch, since it changes the dictionary.
  std::shared_ptr<const table> ddl_table;  // Its table afterwards.
  bool ends_run = false;
  // No later batch needs these, and batches are written in order, so they are free when this one is.
  std::vector<transaction*> retired_transactions;
  // The block that has left the assembler's window, and what must be copied out of it.
  block* aged_block = nullptr;
  row_copies copies;
  chunk_pins pins;
  // These come after the output, and between transactions.
  bool pauses = false;
  bool is_interrupted = false;
  std::shared_ptr<pending_checkpoint> checkpoint;
  std::shared_ptr<pending_checkpoint> checkpoint_before;  // And this one before it.

  // From the encoder.
  byte_buffer output;
  byte_buffer rejects;
  std::vector<table_use> table_uses;  // In the order of their first records.

  // From both.
  counts counted;
  std::vector<warning> warnings;
  std::optional<std::string> failure;  // Comes after the output.
};

}  // namespace redoflow
