// The unit of work up to assembly: some hundred KB of one input, first as text and then as rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/base/byte_buffer.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/row.hpp"
#include "pipeline/sources/oracle/dump/block_reader.hpp"

namespace redoflow {

struct commit_floors;
struct source_updates;

struct block {
  // From the capture thread.
  std::size_t number = 0;
  std::uint32_t file = 0;
  bool ends_input = false;
  // A block with one of these has no text.
  bool pauses = false;          // The input has gone quiet.
  bool is_interrupted = false;  // The run was asked to stop; this ends the input.
  text_block text;

  // From a live source.
  std::string source_position;  // From where it can go on once this block is done. Empty: as before.
  bool is_midway = false;       // It cannot go on from here, so no checkpoint and no stop may follow.
  std::shared_ptr<const commit_floors> floors;
  std::shared_ptr<const source_updates> news;

  // From the decoder. Lines count from the block's start, and the first row may continue the last block's
  // last.
  byte_buffer row_bytes;
  std::vector<std::size_t> row_offsets;
  std::uint64_t lines = 0;
  std::string_view first_null_mark;  // The first row's SQL after all, if that row continues another.
  column_set columns_seen = 0;
  counts spent;

  // From the assembler: the row that began in an earlier block.
  byte_buffer joined_row;

  row& row_at(std::size_t offset) { return *reinterpret_cast<row*>(row_bytes.data() + offset); }
};

}  // namespace redoflow
