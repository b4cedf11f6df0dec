#include "bench/harness/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace redoflow::harness {

scratch_folder::scratch_folder() {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path() / "redoflow-bench-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

lines_writer::lines_writer(std::string path) : path_(std::move(path)), out_(path_, std::ios::binary) {
  check();
}

void lines_writer::write(const json& row) {
  out_ << row.line();
  check();
}

void lines_writer::close() {
  if (out_.is_open()) out_.close();
  check();
}

void lines_writer::check() const {
  if (!out_) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

void for_each_row(const std::string& path, const std::function<void(const json&)>& visit) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  for (std::string line; std::getline(in, line);) {
    const std::optional<json> row = json::parse(line);
    if (!row) throw std::runtime_error(path + " is not JSON Lines");
    visit(*row);
  }
}

}  // namespace redoflow::harness
