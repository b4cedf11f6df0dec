#include "pipeline/model/stored_row.hpp"

#include <limits>
#include <new>
#include "pipeline/base/errors.hpp"

namespace redoflow {

void write_stored_row(archive_writer& archive, const row& source) {
  unsigned flags = 0;
  int bit = 0;
  for (const bool each : {source.has_scn, source.has_commit_scn, source.has_xid, source.has_seq,
                          source.is_undo, source.continues, source.selected, source.is_undecided}) {
    flags |= (each ? 1U : 0U) << bit++;
  }
  archive(source.kind, source.code, flags, source.scn, source.commit_scn, source.transaction,
          source.object_id, source.line, source.pieces, source.seq, source.sql(), row_text_count);
  for (std::size_t i = 0; i < row_text_count; ++i) archive(source.text(static_cast<row_text>(i)));
}

row& read_stored_row(archive_reader& archive, byte_buffer& room) {
  row header;
  unsigned flags = 0;
  std::string_view sql;
  std::size_t text_count = 0;
  archive(header.kind, header.code, flags, header.scn, header.commit_scn, header.transaction,
          header.object_id, header.line, header.pieces, header.seq, sql, text_count);
  archive_reader::require(header.kind <= row_kind::ignored && text_count <= row_text_count &&
                          sql.size() <= std::numeric_limits<std::uint32_t>::max());
  const auto next_flag = [&] { return (std::exchange(flags, flags >> 1) & 1) != 0; };
  header.has_scn = next_flag();
  header.has_commit_scn = next_flag();
  header.has_xid = next_flag();
  header.has_seq = next_flag();
  header.is_undo = next_flag();
  header.continues = next_flag();
  header.selected = next_flag();
  header.is_undecided = next_flag();
  header.sql_size = sql.size();

  room.clear();
  room.keep(room.room(sizeof(row)) + sizeof(row));
  room.append(sql);
  std::size_t size = 0;
  for (std::size_t i = 0; i < row_text_count; ++i) {
    const std::string_view text = i < text_count ? archive.next<std::string_view>() : std::string_view();
    size += text.size();
    archive_reader::require(size <= std::numeric_limits<std::uint16_t>::max() &&
                            (header.continues || is_utf8(text)));
    room.append(text);
    header.text_starts[i + 1] = size;
  }
  archive_reader::require(header.continues || is_utf8(sql));
  room.append(std::string_view("\0\0\0\0\0\0\0\0", header.size_bytes() - room.size()));
  return *new (room.data()) row(header);
}

}  // namespace redoflow
