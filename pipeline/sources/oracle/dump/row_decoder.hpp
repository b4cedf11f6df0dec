// The first parallel stage: a block's text into rows. One for each thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parser/values/moment.hpp"
#include "pipeline/model/block.hpp"
#include "pipeline/sources/oracle/dump/cell_reader.hpp"
#include "pipeline/sources/oracle/redo/dump_columns.hpp"
#include "pipeline/sources/oracle/redo/row_builder.hpp"

namespace redoflow {

class row_decoder {
 public:
  row_decoder(const selection& wanted, const parser_options& parsing, const scan::kernel& kernel);

  // A fault becomes the block's failure, after the rows before it.
  void decode(block& work);

 private:
  // Rows come many to the second, so the last answer is nearly always the next.
  struct remembered_time {
    std::string given;
    std::string iso;
  };

  void read_rows(block& work);
  void check_is_whole(const block& work, const row& piece, std::string_view sql) const;
  row read_piece() const;
  void mend_text(block& work, row& piece, char* sql);
  void check_line_ends(const block& work, const row& piece, std::string_view sql);
  void read_first_piece(row& piece, row_texts& texts);
  void read_xid(row& piece) const;
  std::string_view read_time(dump_column column, remembered_time& last) const;
  std::optional<std::uint64_t> number_in(dump_column column, std::uint64_t most) const;
  std::optional<std::uint64_t> odd_number_in(dump_column column, std::uint64_t most) const;
  bool flag_in(dump_column column) const;
  [[noreturn]] void refuse(dump_column column, std::string_view expected,
                           std::string_view cure = dump_columns.cure) const;

  cell_reader reader_;
  row_builder builder_;
  cells cells_;
  date_session session_;
  std::optional<nls_mask> date_mask_;
  remembered_time time_;
  remembered_time commit_time_;
};

}  // namespace redoflow
