#include "tools/cli/terminal.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <utility>

#include "tools/cli/passwords.hpp"

namespace redoflow::cli {
namespace {

// A closed standard error must not end the run.
void show(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

double megabytes(const counts& totals) { return static_cast<double>(totals[counter::input_bytes]) / 1e6; }

std::atomic<bool> shows_progress = false;

spdlog::logger& program_log() {
  static spdlog::logger log = [] {
    spdlog::logger made("redoflow", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%n: %v");
    return made;
  }();
  return log;
}

}  // namespace

void say(log_level level, std::string_view text) {
  constexpr std::string_view names[] = {"note", "warning", "error"};
  progress_line::clear();
  program_log().info("{}: {}", names[static_cast<int>(level)], printable(without_passwords(text)));
}

void stamp_log_lines() {
  program_log().set_pattern("%Y-%m-%dT%T.%eZ %n: %v", spdlog::pattern_time_type::utc);
}

void print_out(std::string_view text) { write_and_finish(file_output("-"), text); }

void write_and_finish(file_output&& target, std::string_view text) {
  try {
    target.write(text);
  } catch (const output_closed&) {
    return;
  }
  target.finish();
}

std::string shell_word(std::string_view text) {
  std::string out = "'";
  for (const char each : text) out += each == '\'' ? std::string(R"('\'')") : std::string(1, each);
  return out + "'";
}

progress_line::progress_line(std::optional<std::uint64_t> input_bytes, bool shares_screen)
    : input_bytes_(input_bytes), is_terminal_(isatty(STDERR_FILENO) != 0), shares_screen_(shares_screen) {}

double progress_line::seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

void progress_line::update(const counts& totals) {
  if (!is_terminal_ || shares_screen_ || clock::now() - last_update_ < std::chrono::milliseconds(200)) return;
  last_update_ = clock::now();
  shows_progress = true;
  const std::uint64_t done = totals[counter::input_bytes];
  const std::string share = input_bytes_ > done ? fmt::format("{:2}%  ", 100 * done / *input_bytes_) : "";
  show(fmt::format("\r\x1b[K{}{:.0f} MB  {} rows  {} records  {:.0f} MB/s", share, megabytes(totals),
                   totals[counter::read], totals[counter::emitted], megabytes(totals) / seconds()));
}

void progress_line::clear() {
  if (shows_progress.exchange(false)) show("\r\x1b[K");
}

void progress_line::summarise(const counts& totals) {
  clear();
  if (!is_terminal_) return;
  std::string line =
      fmt::format("redoflow: {} rows read, {} emitted", totals[counter::read], totals[counter::emitted]);
  for (const auto& [which, name] :
       {std::pair(counter::rolled_back, "rolled back"), std::pair(counter::filtered, "filtered"),
        std::pair(counter::open, "open"), std::pair(counter::rejected, "rejected")}) {
    if (totals[which] > 0) line += fmt::format(", {} {}", totals[which], name);
  }
  show(fmt::format("{}; {:.1f} MB in {:.2f} s\n", line, megabytes(totals), seconds()));
}

}  // namespace redoflow::cli
