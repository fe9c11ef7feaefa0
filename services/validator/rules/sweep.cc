#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

constexpr int kDefaultParallel = 4;
constexpr int kDefaultReductionFactor = 4;

void CheckRange(int value, int least, int most, const std::string& path, Report& report) {
  if (value < least || value > most) {
    report.Refuse(path, absl::StrCat("is ", value, "; write ", least, " to ", most));
  }
}

void CheckListedValues(const v1::SweepParameter& parameter, const std::string& path,
                       Report& report) {
  if (parameter.has_min() || parameter.has_max() || !parameter.scale().empty() ||
      parameter.integer()) {
    report.Refuse(path, "has both values and parts of a range; keep one");
  }
  std::set<absl::string_view> seen;
  for (int index = 0; index < parameter.values_size(); ++index) {
    const std::string& value = parameter.values(index);
    const std::string item = Path(Path(path, "values"), index);
    if (value.size() > kMaxSweepValueBytes) {
      report.Refuse(item, OverLimit(value.size(), "bytes", kMaxSweepValueBytes));
    } else if (absl::StrContains(value, '\0')) {
      report.Refuse(item, "holds a NUL character, which no variable can; remove it");
    } else if (!seen.insert(value).second) {
      report.Refuse(item, absl::StrCat("repeats ", Quote(value), "; keep one"));
    }
  }
}

void NormaliseValueRange(v1::SweepParameter& range, bool is_grid, const std::string& path,
                         Report& report) {
  constexpr double kLargest = 1e15;
  if (!range.has_min() || !range.has_max()) {
    return report.Refuse(path, "needs values, such as [0.1, 0.01], or both min and max");
  }
  if (is_grid) {
    return report.Refuse(path,
                         "is a range, which only method random draws from; for a grid, list "
                         "its values");
  }
  if (range.scale().empty()) range.set_scale("linear");
  NormaliseChoice(*range.mutable_scale(), {"linear", "log"}, Path(path, "scale"), report);
  if (range.min() >= range.max()) {
    report.Refuse(Path(path, "max"), absl::StrCat("is ", range.max(), "; write more than min"));
  } else if (range.min() < -kLargest || range.max() > kLargest) {
    report.Refuse(path, "is too wide; write numbers from -1e15 to 1e15");
  } else if (range.scale() == "log" && range.min() <= 0) {
    report.Refuse(Path(path, "min"),
                  absl::StrCat("is ", range.min(), "; a log scale needs more than 0"));
  } else if (range.integer() &&
             (range.min() != std::trunc(range.min()) || range.max() != std::trunc(range.max()))) {
    report.Refuse(path, "is of integers, so min and max must be whole numbers");
  }
}

void NormaliseParameters(v1::SweepSpec& sweep, Report& report) {
  const std::string path = "sweep.parameters";
  const size_t count = sweep.parameters().size();
  if (count == 0) return report.Refuse(path, "is missing; write such as LR: {values: [0.1, 0.01]}");
  if (count > kMaxSweepParameters) {
    return report.Refuse(path, OverLimit(count, "parameters", kMaxSweepParameters));
  }
  const bool is_grid = sweep.method() == "grid";
  double combinations = 1;
  for (auto& [name, parameter] : *sweep.mutable_parameters()) {
    combinations *= std::max(parameter.values_size(), 1);
    if (parameter.values().empty()) {
      NormaliseValueRange(parameter, is_grid, Path(path, name), report);
    } else {
      CheckListedValues(parameter, Path(path, name), report);
    }
  }
  if (is_grid && combinations > kMaxTrials) {
    report.Refuse(path, absl::StrCat("has ", combinations, " combinations; the limit is ",
                                     kMaxTrials, ", so use method random"));
  }
}

void NormaliseGoal(v1::SweepSpec& sweep, Report& report) {
  if (sweep.has_goal()) {
    v1::SweepGoal& goal = *sweep.mutable_goal();
    CheckName(NameKind::kFree, goal.metric(), "sweep.goal.metric", report);
    if (goal.direction().empty()) {
      report.Refuse("sweep.goal.direction", "is missing; write minimize or maximize");
    }
    NormaliseChoice(*goal.mutable_direction(), {"minimize", "maximize"}, "sweep.goal.direction",
                    report);
  }
  if (!sweep.has_early_stopping()) return;
  if (!sweep.has_goal()) {
    report.Refuse("sweep.earlyStopping",
                  "needs a goal, such as goal: {metric: loss, direction: minimize}");
  }
  v1::EarlyStopping& stopping = *sweep.mutable_early_stopping();
  if (!stopping.has_min_step()) stopping.set_min_step(1);
  if (!stopping.has_reduction_factor()) stopping.set_reduction_factor(kDefaultReductionFactor);
  if (stopping.min_step() < 1) {
    report.Refuse("sweep.earlyStopping.minStep",
                  absl::StrCat("is ", stopping.min_step(), "; write 1 or more"));
  }
  CheckRange(stopping.reduction_factor(), 2, 100, "sweep.earlyStopping.reductionFactor", report);
}

// For a Meta or a TaskSpec. Such a mistake would give every trial the same value, and no error.
template <typename Holder>
void CheckReferences(const v1::SweepSpec& sweep, const Holder& holder, const std::string& path,
                     Report& report) {
  const auto is_in_words = [&holder](const auto& holds) {
    return std::ranges::any_of(holder.command(), holds) ||
           std::ranges::any_of(holder.args(), holds);
  };
  const bool runs_script =
      is_in_words([](const std::string& word) { return word == "-c" || word == "-lc"; });
  for (const auto& [name, unused] : sweep.parameters()) {
    const std::string reference = absl::StrCat("$(", name, ")");
    if (absl::StrContains(holder.cmd(), reference)) {
      report.Refuse(Path(path, "cmd"), absl::StrCat("has ", reference, ", which a shell runs as a ",
                                                    "command; write $", name));
    }
    const auto misspells = [&, &name = name](const std::string& word) {
      const bool as_in_shell =
          word.ends_with("$" + name) || absl::StrContains(word, "${" + name + "}");
      return !absl::StrContains(word, reference) &&
             ((as_in_shell && !runs_script) ||
              absl::StrContains(absl::AsciiStrToLower(word), absl::AsciiStrToLower(reference)));
    };
    if (is_in_words(misspells)) {
      report.Warn(
          Path(path, holder.command().empty() ? "args" : "command"),
          absl::StrCat("gets the value of ", name, " only where it has exactly ", reference));
    }
  }
}

}  // namespace

void NormaliseSweep(v1::ExperimentSpec& spec, Report& report) {
  if (!spec.has_sweep()) return;
  v1::SweepSpec& sweep = *spec.mutable_sweep();
  if (sweep.method().empty()) sweep.set_method("grid");
  NormaliseChoice(*sweep.mutable_method(), {"grid", "random"}, "sweep.method", report);
  NormaliseParameters(sweep, report);
  if (sweep.method() == "grid" && sweep.has_trials()) {
    report.Refuse("sweep.trials", "goes with method random; a grid runs every combination");
  } else if (sweep.method() == "random" && !sweep.has_trials()) {
    report.Refuse("sweep.trials", "is missing; write how many trials to draw");
  } else if (sweep.has_trials()) {
    CheckRange(sweep.trials(), 1, kMaxTrials, "sweep.trials", report);
  }
  if (!sweep.has_parallel()) sweep.set_parallel(kDefaultParallel);
  CheckRange(sweep.parallel(), 1, kMaxParallelTrials, "sweep.parallel", report);
  NormaliseGoal(sweep, report);
  if (sweep.parameters().size() <= kMaxSweepParameters) {
    CheckReferences(sweep, spec.meta(), "meta", report);
    for (const auto& [role, task] : spec.spec())
      CheckReferences(sweep, task, Path("spec", role), report);
  }
  if (spec.meta().labels_size() == kMaxTags) {
    report.Refuse("meta.labels", "leaves no room for the label of a trial; remove one");
  }
}

}  // namespace slipway::validator
