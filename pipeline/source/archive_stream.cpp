// The one file in a zip or tar archive, and the contents of xz and bzip2, by libarchive.
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <exception>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/errors.hpp"
#include "pipeline/source/byte_stream.hpp"

namespace redoflow {
namespace {

// What macOS and Windows put into an archive unasked.
bool is_litter(std::string_view path) {
  const std::string_view name = path.substr(path.find_last_of("/\\") + 1);
  return path.starts_with("__MACOSX/") || name.starts_with("._") || name == ".DS_Store" ||
         name == "Thumbs.db" || name == "desktop.ini";
}

bool belongs_to_workbook(std::string_view path) {
  return path == "[Content_Types].xml" || path == "mimetype" || path.starts_with("xl/") ||
         path.starts_with("_rels/") || path.starts_with("docProps/");
}

// The library gives a name in the locale's character set, and gives none if that cannot spell it.
int read_header(archive* reader, archive_entry*& entry) {
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = uselocale(utf8);
  const int status = archive_read_next_header(reader, &entry);
  uselocale(before);
  return status;
}

class archive_stream : public byte_stream {
 public:
  archive_stream(std::shared_ptr<byte_stream> source, std::shared_ptr<const input_file> file, packing kind)
      : source_(std::move(source)), file_(std::move(file)) {
    archive* const reader = reader_.get();
    if (reader == nullptr) throw std::bad_alloc();
    if (kind == packing::zip) archive_read_support_format_zip(reader);
    if (kind == packing::tar) archive_read_support_format_tar(reader);
    if (kind == packing::xz_or_bzip2) {
      archive_read_support_filter_xz(reader);
      archive_read_support_filter_bzip2(reader);
      archive_read_support_format_raw(reader);
    }
    if (file_) archive_read_set_seek_callback(reader, seek);
    check(archive_read_open(reader, this, nullptr, refill, nullptr) == ARCHIVE_OK);
    if (!find_next_file()) throw input_error("the archive holds no file. Cure: pack it again.");
  }

  std::size_t read(char* out, std::size_t size) override {
    if (is_over_) return 0;
    const la_ssize_t count = archive_read_data(reader_.get(), out, size);
    check(count >= 0);
    if (count == 0) refuse_further_file();
    return count;
  }
  bool is_ready() override { return source_->is_ready(); }

  void refuse_further_file() {
    const std::string first = path_;
    is_over_ = true;
    if (!find_next_file()) return;
    throw input_error(
        fmt::format("the archive holds several files, such as {} and {}. Cure: unpack it, and name the files "
                    "in their order.",
                    printable(first), printable(path_)));
  }

 private:
  bool find_next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = read_header(reader_.get(), entry);
      if (status == ARCHIVE_EOF) return false;
      check(status >= ARCHIVE_WARN);  // A name that is not UTF-8 is only a warning.
      const char* const path = archive_entry_pathname(entry);
      path_ = path != nullptr ? path : "one with an unreadable name";
      if (archive_entry_filetype(entry) == AE_IFDIR || is_litter(path_)) continue;
      if (belongs_to_workbook(path_))
        throw input_error("this is a workbook, such as Excel saves. Cure: export as CSV.");
      if (archive_entry_is_encrypted(entry) != 0)
        throw input_error("the archive is encrypted. Cure: unpack it with its password.");
      if (archive_entry_filetype(entry) != AE_IFREG)
        throw input_error("the archive holds a link in place of a file. Cure: pack the file itself.");
      return true;
    }
  }

  void check(bool has_worked) const {
    if (source_failure_) std::rethrow_exception(source_failure_);
    if (has_worked) return;
    const char* const reason = archive_error_string(reader_.get());
    throw input_error(
        fmt::format("the archive or Excel workbook is damaged, cut short or packed in an unknown way ({}). "
                    "Cure: copy it again, or unpack it; export a workbook as CSV.",
                    printable(reason != nullptr ? reason : "it ends too early")));
  }

  // No exception may pass through the library.
  static la_ssize_t refill(archive* /*reader*/, void* stream, const void** bytes) {
    auto& self = *static_cast<archive_stream*>(stream);
    *bytes = self.buffer_.data();
    try {
      if (!self.file_) return self.source_->read(self.buffer_.data(), self.buffer_.size());
      const std::size_t count =
          std::clamp<la_int64_t>(self.file_size() - self.position_, 0, self.buffer_.size());
      self.file_->read_at(self.file_->extent()->begin + self.position_, self.buffer_.data(), count);
      self.position_ += count;
      return count;
    } catch (...) {
      self.source_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*reader*/, void* stream, la_int64_t offset, int whence) {
    auto& self = *static_cast<archive_stream*>(stream);
    const la_int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.position_ : self.file_size();
    if (base + offset < 0) return ARCHIVE_FATAL;
    return self.position_ = base + offset;
  }

  la_int64_t file_size() const {
    const input_file::range extent = file_->extent().value_or(input_file::range{});
    return extent.end - extent.begin;
  }

  std::shared_ptr<byte_stream> source_;
  std::shared_ptr<const input_file> file_;  // Read in place of the source, where there is one.
  la_int64_t position_ = 0;
  std::vector<char> buffer_ = std::vector<char>(128 << 10);
  std::exception_ptr source_failure_;
  std::string path_;
  bool is_over_ = false;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(), archive_read_free};
};

}  // namespace

std::shared_ptr<byte_stream> open_archive(const std::shared_ptr<byte_stream>& source,
                                          const std::shared_ptr<const input_file>& file, packing kind) {
  // A file is looked through first, so that a refusal comes before any output.
  if (file && kind != packing::xz_or_bzip2) archive_stream(source, file, kind).refuse_further_file();
  return std::make_shared<archive_stream>(source, file, kind);
}

}  // namespace redoflow
