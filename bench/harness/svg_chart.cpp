#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/report.hpp"
#include "bench/harness/text_table.hpp"

namespace redoflow::harness {
namespace {

constexpr int margin = 20;
constexpr int bar_pitch = 20;
constexpr int bar_length_max = 170;
constexpr int panel_width = 280;
constexpr int character_width = 7;  // A generous guess, since the reader's font is unknown.
constexpr std::string_view grey = "#57606a";
// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::string_view colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"};

std::string escaped(std::string_view text) {
  std::string out;
  for (const char character : text) {
    switch (character) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      default: out += character;
    }
  }
  return out;
}

std::string_view heading_of(level work) {
  return work == level::parse   ? "parse: split into values"
         : work == level::typed ? "typed values"
                                : "dump to JSON";
}

class chart {
 public:
  explicit chart(const results& run) : run_(run) {
    for (const parser_result& parser : run.parsers) {
      panels_left_ =
          std::max<int>(panels_left_, margin + 20 + character_width * character_count(parser.name));
    }
    for (const level work : all_levels) {
      const auto has_it = [&](const workload_result& workload) {
        return std::any_of(workload.measurements.begin(), workload.measurements.end(),
                           [&](const measurement& each) { return each.work == work; });
      };
      if (std::any_of(run.workloads.begin(), run.workloads.end(), has_it)) levels_.push_back(work);
    }
    width_ = panel_left(levels_.size());
  }

  std::string draw() {
    text(margin, 32, "Parsing LogMiner SQL on one CPU, in MB/s of SQL",
         R"(font-size="17" font-weight="bold")");
    y_ = 36;
    note(
        "Longer is faster; each workload has its own scale. In brackets: how many times as fast redoflow "
        "is.");
    if (!run_.caveat().empty()) note(run_.caveat());
    y_ += 30;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      text(panel_left(i), y_, heading_of(levels_[i]), R"(font-weight="bold")");
    }
    for (const workload_result& workload : run_.workloads) draw_workload(workload);
    y_ += 12;
    if (has_stand_in_) note("* It has no typed level, so this is its parse level.");
    note(fmt::format("The median of {} interleaved samples; the thin line is their range. {}", run_.repeats,
                     run_.cpu));
    for (const parser_result& parser : run_.parsers) {
      if (!parser.notes.empty()) note(fmt::format("{} {}, {}", parser.name, parser.version, parser.runtime));
    }
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328" role="img">)"
        "\n<title>Speed of LogMiner SQL parsers</title>\n"
        R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
        "\n{2}</svg>\n",
        width_, y_ + margin, body_);
  }

 private:
  int panel_left(std::size_t index) const { return panels_left_ + index * panel_width; }

  void draw_workload(const workload_result& workload) {
    y_ += 10;
    body_ += fmt::format(R"(<path d="M{} {}H{}" stroke="#d0d7de"/>)", margin, y_,
                         panel_left(levels_.size()) - margin);
    y_ += 18;
    text(margin, y_, fmt::format("{}: {}", workload.name, workload.description), R"(font-weight="bold")");
    y_ += 8;
    double fastest = 0;
    for (const measurement& taken : workload.measurements) {
      for (const double sample : taken.samples) fastest = std::max(fastest, sample);
    }
    const std::vector<speed_ratio> ratios = ratios_of(run_, workload);
    for (std::size_t row = 0; row < run_.parsers.size(); ++row, y_ += bar_pitch) {
      const std::string& name = run_.parsers[row].name;
      text(margin, y_ + 12, name, "");
      for (std::size_t panel = 0; panel < levels_.size(); ++panel) {
        const auto ratio = std::find_if(ratios.begin(), ratios.end(), [&](const speed_ratio& each) {
          return each.work == levels_[panel] && each.peer == name;
        });
        const speed_ratio* lead = ratio == ratios.end() ? nullptr : &*ratio;
        if (const measurement* taken =
                workload.timed(name, lead != nullptr ? lead->peer_work : levels_[panel])) {
          draw_bar(panel_left(panel), *taken, lead, bar_length_max / fastest,
                   colours[row % std::size(colours)]);
        } else {
          text(panel_left(panel), y_ + 12, "not timed", fmt::format(R"(fill="{}")", grey));
        }
      }
    }
  }

  void draw_bar(int left, const measurement& taken, const speed_ratio* lead, double scale,
                std::string_view colour) {
    const bool stands_in = lead != nullptr && lead->peer_work != lead->work;
    has_stand_in_ |= stands_in;
    const double speed = median(taken.samples);
    const auto [least, most] = std::minmax_element(taken.samples.begin(), taken.samples.end());
    body_ += fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="15" fill="{}"/>)", left, y_,
                         std::max(1.0, speed * scale), colour);
    body_ += fmt::format(R"(<path d="M{:.1f} {}H{:.1f}" stroke="#1f2328"/>)", left + *least * scale, y_ + 7.5,
                         left + *most * scale);
    body_ += fmt::format(R"(<text x="{:.1f}" y="{}">{}{}{}</text>)", left + *most * scale + 6, y_ + 12,
                         figure(speed), stands_in ? "*" : "",
                         lead != nullptr ? fmt::format(" ({}×)", figure(lead->ratio)) : "") +
             '\n';
  }

  void note(std::string_view words) {
    y_ += 17;
    text(margin, y_, words, fmt::format(R"(fill="{}")", grey));
  }

  void text(int x, int y, std::string_view words, std::string_view style) {
    width_ = std::max<int>(width_, x + character_width * character_count(words) + margin);
    body_ += fmt::format("<text x=\"{}\" y=\"{}\" {}>{}</text>\n", x, y, style, escaped(words));
  }

  const results& run_;
  std::vector<level> levels_;
  std::string body_;
  int panels_left_ = 0;
  int width_ = 0;
  int y_ = 0;
  bool has_stand_in_ = false;
};

}  // namespace

std::string svg_chart(const results& run) { return chart(run).draw(); }

}  // namespace redoflow::harness
