#include "pipeline/base/file_system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pipeline/base/errors.hpp"

namespace redoflow {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& name) {
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw storage_error(fmt::format("cannot {} {}: {}. Cure: {}, and run the same command again.", action, name,
                                  system_reason(), is_full ? "make room" : "put that right"));
}

class real_file final : public stored_file {
 public:
  real_file(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
    if (descriptor_ < 0) fail("open", name_);
  }
  real_file(const real_file&) = delete;
  real_file& operator=(const real_file&) = delete;
  ~real_file() override { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::uint64_t size() override {
    struct stat status = {};
    if (fstat(descriptor_, &status) != 0) fail("read", name_);
    return status.st_size;
  }

  std::size_t read_at(std::uint64_t offset, char* out, std::size_t size) override {
    std::size_t done = 0;
    while (done < size) {
      const ssize_t count = pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) fail("read", name_);
      if (count > 0) done += count;
    }
    return done;
  }

  void write_at(std::uint64_t offset, std::string_view bytes) override {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count =
          pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
      if (count < 0 && errno != EINTR) fail("write to", name_);
      if (count > 0) done += count;
    }
  }

  void begin_sync(std::uint64_t offset, std::uint64_t size) override {
    sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
  }

  void truncate(std::uint64_t size) override {
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("shorten", name_);
  }

  // Never retried: after one failure the system may have dropped the pages, and would then report success.
  void sync() override {
    if (fsync(descriptor_) != 0 && errno != EINVAL) fail("write to", name_);
  }

 private:
  int descriptor_;
  std::string name_;
};

class real_file_system final : public file_system {
 public:
  std::unique_ptr<stored_file> open(const path& name, file_access access) override {
    auto file = open_real(name, access == file_access::owner_only ? 0600 : 0666);
    if (access == file_access::owner_only) fchmod(file->descriptor(), 0600);
    return file;
  }

  std::unique_ptr<stored_file> open_nameless(const path& folder) override {
    std::string name = "a spill file in " + folder.string();
    int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
      std::string pattern = folder / "redoflow-spill-XXXXXX";
      descriptor = mkostemp(pattern.data(), O_CLOEXEC);
      if (descriptor >= 0) unlink(pattern.c_str());
    }
    return std::make_unique<real_file>(descriptor, std::move(name));
  }

  std::unique_ptr<stored_file> lock(const path& name) override {
    auto file = open_real(name, 0600);
    if (flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno != EWOULDBLOCK) fail("lock", name);
    return nullptr;
  }

  void make_folder(const path& folder) override {
    std::error_code ignored;
    if (std::filesystem::is_directory(folder, ignored)) return;
    const path parent = (folder / "").parent_path().parent_path();
    if (!parent.empty() && parent != folder) make_folder(parent);
    if (mkdir(folder.c_str(), 0700) != 0 && !std::filesystem::is_directory(folder, ignored))
      fail("make the folder", folder);
    sync_folder(parent.empty() ? "." : parent);
  }

  std::vector<std::string> list(const path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
      names.push_back(at->path().filename());
    errno = error.value();
    if (error) fail("list", folder);
    return names;
  }

  void rename(const path& from, const path& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail("replace", to);
  }

  void remove(const path& name) override {
    if (unlink(name.c_str()) != 0 && errno != ENOENT) fail("remove", name);
  }

  void sync_folder(const path& folder) override {
    std::string name = folder;
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    real_file(descriptor, std::move(name)).sync();
  }

 private:
  static std::unique_ptr<real_file> open_real(std::string name, mode_t mode) {
    const int descriptor = ::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, mode);
    return std::make_unique<real_file>(descriptor, std::move(name));
  }
};

}  // namespace

file_system& real_files() {
  static real_file_system files;
  return files;
}

void check_readable(const std::string& path) {
  struct stat status = {};
  if (path == "-") return;
  if (access(path.c_str(), R_OK) != 0 || stat(path.c_str(), &status) != 0)
    throw usage_error("cannot open " + path + ": " + system_reason());
  if (S_ISDIR(status.st_mode))
    throw usage_error("cannot open " + path + ": it is a folder; name the files in it");
}

std::uint64_t checksum_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace redoflow
