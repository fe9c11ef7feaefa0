#include "tools/cli/sweep_options.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "tools/cli/yaml_values.h"

namespace slipway::cli {
namespace {

absl::Status BadSweepFlag(const std::string& flag, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("--sweep: \"", flag, "\" ", cause));
}

// Of "MIN..MAX[:log][:int]". Empty if `values` is something else, such as a path.
absl::StatusOr<std::string> RangeInYaml(const std::string& flag, absl::string_view values) {
  const std::vector<absl::string_view> parts = absl::StrSplit(values, ':');
  const std::vector<std::string> ends = absl::StrSplit(parts.front(), "..");
  const auto is_number = [](const std::string& end) {
    double number = 0;
    return absl::SimpleAtod(end, &number);
  };
  if (ends.size() != 2 || !std::ranges::all_of(ends, is_number)) return "";
  std::string yaml = absl::StrCat("{min: ", ends[0], ", max: ", ends[1]);
  for (size_t index = 1; index < parts.size(); ++index) {
    if (parts[index] != "log" && parts[index] != "int") {
      return BadSweepFlag(flag, "is a range, which only :log and :int may follow");
    }
    yaml += parts[index] == "log" ? ", scale: log" : ", integer: true";
  }
  return yaml + "}";
}

absl::StatusOr<std::string> ValuesInYaml(const std::string& flag, absl::string_view text) {
  std::vector<std::string> values = absl::StrSplit(text, ',');
  for (std::string& value : values) {
    absl::StripAsciiWhitespace(&value);
    if (std::ranges::count(value, '[') != std::ranges::count(value, ']') ||
        std::ranges::count(value, '(') != std::ranges::count(value, ')')) {
      return BadSweepFlag(flag,
                          "has a comma inside brackets; give such values in the spec's `sweep`");
    }
    if (value.empty()) return BadSweepFlag(flag, "has an empty value; write a,b with no space");
  }
  return absl::StrCat("{values: ", ListInYaml(values), "}");
}

}  // namespace

void SweepOptions::AddTo(Arguments& arguments) {
  arguments.push_back({"--sweep", &parameters_,
                       "Try a variable's values, as in LR=0.1,0.01, or draw from a range, as in "
                       "LR=1e-5..0.1:log or DEPTH=2..8:int; may be repeated",
                       "NAME=VALUES"});
  arguments.push_back({"--minimize", &minimize_, "The best trial has the least of this", "METRIC"});
  arguments.push_back({"--maximize", &maximize_, "The best trial has the most of this", "METRIC"});
  arguments.push_back({"--trials", &trials_, "Draw so many at random, in place of a grid", "N"});
  arguments.push_back({"--parallel", &parallel_, "The most trials at once; default: 4", "N"});
  arguments.push_back({"--seed", &seed_, "The same seed gives the same trials; default: 0", "N"});
  arguments.push_back(
      {"--stop-early", &min_step_, "Stop trials that fall behind, from this step on", "STEP"});
  arguments.push_back({"--reduction-factor", &reduction_factor_,
                       "With that: 1 trial in N passes each rung; default: 4", "N"});
}

absl::StatusOr<std::vector<std::string>> SweepOptions::Overrides() const {
  std::vector<std::string> overrides;
  std::set<std::string> names;
  bool is_random = trials_.has_value();
  for (const std::string& flag : parameters_) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(flag, absl::MaxSplits('=', 1));
    const auto& [name, values] = sides;
    const auto fits_a_name = [](char one) { return absl::ascii_isalnum(one) || one == '_'; };
    if (name.empty() || name == flag || !std::ranges::all_of(name, fits_a_name)) {
      return BadSweepFlag(flag, "is not a variable's NAME=VALUES, such as LR=0.1,0.01");
    }
    if (!names.insert(name).second) {
      return BadSweepFlag(flag, "names a variable again; join its values with commas");
    }
    ASSIGN_OR_RETURN(std::string yaml, RangeInYaml(flag, values));
    is_random |= !yaml.empty();
    if (yaml.empty()) {
      ASSIGN_OR_RETURN(yaml, ValuesInYaml(flag, values));
    }
    overrides.push_back(absl::StrCat("sweep.parameters.", name, "=", yaml));
  }
  if (is_random) overrides.emplace_back("sweep.method=random");
  if (!minimize_.empty() && !maximize_.empty()) {
    return absl::InvalidArgumentError("a sweep has one goal; give --minimize or --maximize");
  }
  if (const std::string metric = minimize_ + maximize_; !metric.empty()) {
    overrides.push_back(absl::StrCat("sweep.goal={metric: ", QuotedInYaml(metric), ", direction: ",
                                     maximize_.empty() ? "minimize}" : "maximize}"));
  }
  for (const auto& [path, number] :
       {std::pair("trials", trials_), std::pair("parallel", parallel_), std::pair("seed", seed_),
        std::pair("earlyStopping.minStep", min_step_),
        std::pair("earlyStopping.reductionFactor", reduction_factor_)}) {
    if (number) overrides.push_back(absl::StrCat("sweep.", path, "=", *number));
  }
  return overrides;
}

}  // namespace slipway::cli
