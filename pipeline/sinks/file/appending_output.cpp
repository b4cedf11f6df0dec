#include "pipeline/sinks/file/appending_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace redoflow {

appending_output::appending_output(file_system& files, const std::string& path, file_access access,
                                   const output_mark* unfinished, compression kind)
    : path_(std::filesystem::weakly_canonical(std::filesystem::absolute(path))),
      file_(files.open(path_, access)),
      bytes_(file_->size()),
      kind_(kind),
      compressor_(compressor::make(kind, [this](std::string_view bytes) { append(bytes); })) {
  files.sync_folder(file_system::path(path_).parent_path());
  if (unfinished == nullptr || unfinished->path != path_) {
    char last = '\n';
    if (bytes_ > 0 && kind == compression::none) file_->read_at(bytes_ - 1, &last, 1);
    if (last != '\n') append("\n");
    return;
  }
  if (bytes_ < unfinished->bytes || tail_checksum(unfinished->bytes) != unfinished->tail_checksum) {
    throw storage_error(fmt::format(
        "{} is not the file that the last run, which did not finish, had written {} bytes to. Cure: "
        "put that file back, or give a new name for the rest of the output.",
        path, unfinished->bytes));
  }
  bytes_ = unfinished->bytes;
  file_->truncate(bytes_);
}

bool appending_output::can_be_continued(const output_mark& last) {
  if (bytes_ == 0) return true;
  const bool is_as_left = last.bytes == bytes_ && last.tail_checksum == tail_checksum(bytes_);
  return starts_as(kind_, *file_) && (is_as_left || holds_whole_frames(kind_, *file_));
}

void appending_output::write(std::string_view lines) {
  if (lines.empty()) return;
  is_inside_frame_ = true;
  compressor_->add(lines);
}

void appending_output::append(std::string_view bytes) {
  if (bytes.empty()) return;
  is_synced_ = false;
  file_->write_at(bytes_, bytes);
  bytes_ += bytes.size();
}

void appending_output::end_frame() {
  if (std::exchange(is_inside_frame_, false)) compressor_->end_frame();
}

// A compressed file needs a frame, even an empty one.
void appending_output::finish() {
  is_inside_frame_ = is_inside_frame_ || bytes_ == 0;
  end_frame();
}

std::optional<output_mark> appending_output::sync() {
  end_frame();
  if (!std::exchange(is_synced_, true)) file_->sync();
  return output_mark{path_, bytes_, tail_checksum(bytes_)};
}

std::uint64_t appending_output::tail_checksum(std::uint64_t end) {
  std::string tail(std::min<std::uint64_t>(end, 4096), '\0');
  tail.resize(file_->read_at(end - tail.size(), tail.data(), tail.size()));
  return checksum_of(tail);
}

}  // namespace redoflow
