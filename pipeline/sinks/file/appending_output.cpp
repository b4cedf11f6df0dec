#include "pipeline/sinks/file/appending_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace redoflow {

appending_output::appending_output(file_system& files, const std::string& path, file_access access,
                                   const output_position* unfinished, compression kind)
    : path_(std::filesystem::weakly_canonical(std::filesystem::absolute(path))),
      file_(files.open(path_, access)),
      bytes_(file_->size()),
      kind_(kind),
      compressor_(compressor::make(kind, [this](std::string_view bytes) { append(bytes); })) {
  files.sync_folder(file_system::path(path_).parent_path());
  if (unfinished == nullptr || unfinished->name != path_) {
    char last = '\n';
    if (bytes_ > 0 && kind == compression::none) file_->read_at(bytes_ - 1, &last, 1);
    if (last != '\n') append("\n");
    return;
  }
  if (bytes_ < unfinished->size || tail_checksum(unfinished->size) != unfinished->tail_checksum) {
    throw storage_error(fmt::format(
        "{} is not the file that the last run, which did not finish, had written {} bytes to. Cure: "
        "put that file back, or give a new name for the rest of the output.",
        path, unfinished->size));
  }
  bytes_ = unfinished->size;
  file_->truncate(bytes_);
}

bool appending_output::can_be_continued(const output_position& last) {
  if (bytes_ == 0) return true;
  const bool is_as_left = last.size == bytes_ && last.tail_checksum == tail_checksum(bytes_);
  return starts_as(kind_, *file_) && (is_as_left || holds_whole_frames(kind_, *file_));
}

void appending_output::append(std::string_view bytes) {
  if (bytes.empty()) return;
  is_synced_ = false;
  file_->write_at(bytes_, bytes);
  constexpr std::uint64_t step = 8 << 20;
  const std::uint64_t begun = std::exchange(bytes_, bytes_ + bytes.size()) / step * step;
  if (bytes_ >= begun + step) file_->begin_sync(begun, bytes_ / step * step - begun);
}

std::string appending_output::finish(run_result& result) {
  if (bytes_ == 0) compressor_->begin_frame();
  try {
    compressor_->end_frame();
  } catch (const storage_error& error) {
    if (!result.failure) result.failure = error.what();
  }
  return {};
}

output_position appending_output::position() {
  compressor_->end_frame();
  return {path_, bytes_, tail_checksum(bytes_)};
}

pending_commit appending_output::commit() {
  const output_position reached = position();
  if (std::exchange(is_synced_, true)) return committed_already(reached);
  return std::async(std::launch::deferred, [reached, file = file_] {
    file->sync();
    return std::optional(reached);
  });
}

std::uint64_t appending_output::tail_checksum(std::uint64_t end) {
  std::string tail(std::min<std::uint64_t>(end, 4096), '\0');
  tail.resize(file_->read_at(end - tail.size(), tail.data(), tail.size()));
  return checksum_of(tail);
}

}  // namespace redoflow
