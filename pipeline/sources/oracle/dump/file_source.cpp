#include "pipeline/sources/oracle/dump/file_source.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/sources/oracle/redo/dump_columns.hpp"

namespace redoflow {

std::vector<std::string> input_names(const run_options& options) {
  std::vector<std::string> names(options.statements.size(), "-e");
  for (const std::string& file : options.files) names.push_back(file == "-" ? "standard input" : file);
  return names;
}

void file_source::next(block& work) {
  if (!reader_) open();
  work.file = index_;
  work.pauses = !has_paused_ && reader_->stays_quiet_for(std::chrono::milliseconds(200));
  has_paused_ = work.pauses;
  if (work.pauses) return work.text.clear();

  reader_->next(work.text);
  if (!work.text.ends_file) return;
  reader_.reset();
  work.ends_input = ++index_ == options_.statements.size() + options_.files.size() || work.text.failure;
}

void file_source::open() {
  const bool is_text = index_ < options_.statements.size();
  const std::string& given =
      is_text ? options_.statements[index_] : options_.files[index_ - options_.statements.size()];
  reading_options reading = {is_text ? "" : options_.encoding, options_.block_bytes, is_text,
                             options_.parsing.repair_quotes, options_.parsing.limits.statement_bytes};
  reading.given = options_.dump_syntax;
  reading.unpack = open_archive;
  block_reader::opener opener = [&given] { return stream_of(given); };
  if (!is_text) opener = [this, &given] { return std::make_shared<input_file>(given, &stop_); };
  if (const auto copy = find_copy && !is_text ? find_copy(index_ - options_.statements.size()) : nullptr)
    opener = [copy] { return std::shared_ptr(copy); };
  if (earlier_ != nullptr) {
    const input_progress now =
        is_text ? input_progress{"-e " + std::to_string(index_ + 1), true} : input_progress::of(given);
    const auto known = std::find_if(earlier_->begin(), earlier_->end(),
                                    [&](const input_progress& each) { return each.name == now.name; });
    if (opened_files_.insert(now.name).second) {
      reading.tracked = {now, known == earlier_->end() ? nullptr : &*known};
      // The rows of a later input could not wait for the rest of this one.
      reading.may_grow = !now.is_pipe && index_ + 1 == options_.statements.size() + options_.files.size();
    } else {
      opener = [] { return stream_of(""); };  // Named twice, so it is done.
    }
  }
  reader_.emplace(std::move(opener), dump_columns, std::move(reading));
}

}  // namespace redoflow
