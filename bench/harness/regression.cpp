#include "bench/harness/regression.hpp"

#include <fmt/format.h>

#include <set>

#include "bench/harness/text_table.hpp"

namespace redoflow::harness {
namespace {

class judge {
 public:
  judge(const results& before, const results& now, double tolerance)
      : before_(before), now_(now), tolerance_(tolerance) {}

  std::vector<finding> findings() {
    std::set<std::string> shared;
    for (const workload_result& now : now_.workloads) {
      for (const workload_result& before : before_.workloads) {
        if (now.name != before.name || now.statements != before.statements ||
            now.sql_bytes != before.sql_bytes) {
          continue;
        }
        shared.insert(now.name);
        for (const measurement& taken : now.measurements) {
          if (taken.parser == own_name) judge_speed(before, now, taken);
        }
      }
    }
    for (const relative_cost& now : now_.costs) {
      if (shared.contains(now.workload)) judge_cost(now);
    }
    // A score alone must not pass for a comparison of speed.
    if (!findings_.empty()) judge_conformance();
    return std::move(findings_);
  }

 private:
  void judge_speed(const workload_result& before, const workload_result& now, const measurement& ours) {
    const measurement* earlier = before.timed(own_name, ours.work);
    if (earlier == nullptr) return;
    const std::string what = fmt::format("{}, {}", now.name, name_of(ours.work));
    const std::size_t found_so_far = findings_.size();
    for (const speed_ratio& lead : ratios_of(now_, now)) {
      for (const speed_ratio& old : ratios_of(before_, before)) {
        if (lead.work == ours.work && old.work == ours.work && lead.peer == old.peer &&
            lead.peer_work == old.peer_work && is_unchanged(lead.peer)) {
          add_speed(what + ": lead over " + lead.peer, old.ratio, lead.ratio);
        }
      }
    }
    if (findings_.size() == found_so_far && (before_.cpu == now_.cpu || ours.samples.empty())) {
      add_speed(what + ": MB/s", median(earlier->samples), median(ours.samples));
    }
  }

  bool is_unchanged(const std::string& peer) const {
    const parser_result* before = before_.find_parser(peer);
    const parser_result* now = now_.find_parser(peer);
    return before->version == now->version && before->runtime == now->runtime;
  }

  void add_speed(std::string what, double before, double now) {
    findings_.push_back({std::move(what), before, now, now < before * (1 - tolerance_)});
  }

  void judge_cost(const relative_cost& now) {
    for (const relative_cost& before : before_.costs) {
      if (before.workload != now.workload || before.baseline != now.baseline || before.work != now.work)
        continue;
      findings_.push_back({fmt::format("{}, {}: time for each byte, relative to {}", now.workload,
                                       name_of(now.work), now.baseline),
                           before.cost, now.cost, now.cost * (1 - tolerance_) > before.cost});
    }
  }

  // Misses are counted, because cases are added over time.
  void judge_conformance() {
    const parser_result* before = before_.find_parser(own_name);
    const parser_result* now = now_.find_parser(own_name);
    if (before == nullptr || now == nullptr || !before->conformance || !now->conformance) return;
    const auto misses = [](const conformance_score& score) {
      return static_cast<double>(score.statements - score.right + score.malformed - score.refused);
    };
    const double earlier = misses(*before->conformance);
    const double later = misses(*now->conformance);
    if (later > earlier) findings_.push_back({"conformance statements missed", earlier, later, true});
  }

  const results& before_;
  const results& now_;
  double tolerance_;
  std::vector<finding> findings_;
};

}  // namespace

std::vector<finding> compare_runs(const results& before, const results& now, double tolerance) {
  return judge(before, now, tolerance).findings();
}

std::string text_report(const std::vector<finding>& findings) {
  std::vector<std::vector<std::string>> rows = {{"", "before", "now", "change", ""}};
  for (const finding& each : findings) {
    rows.push_back({each.what, figure(each.before), figure(each.now),
                    each.before > 0 ? fmt::format("{:+.0f}%", (each.now / each.before - 1) * 100) : "",
                    each.regressed ? "REGRESSION" : ""});
  }
  return "\nAgainst the earlier run\n" + align_rows(rows, "<>>><");
}

}  // namespace redoflow::harness
