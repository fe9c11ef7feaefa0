#include "services/experiment/api/trials_csv.h"

#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "absl/strings/numbers.h"
#include "common/spec/names.h"
#include "services/experiment/api/csv.h"

namespace slipway::experiment {
namespace {

std::string CsvNumber(double number) {
  if (std::isnan(number)) return "NaN";
  std::array<char, 32> digits;
  const std::string text(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return std::isfinite(number) ? text : CsvText(text);
}

// A negative number is no formula.
std::string CsvValue(const std::string& text) {
  double number = 0;
  const bool is_number =
      text.find_first_not_of("0123456789+-.eE") == text.npos && absl::SimpleAtod(text, &number);
  return is_number ? text : CsvText(text);
}

}  // namespace

std::string TrialsCsv(const v1::SweepSpec& spec, const std::vector<StoredTrial>& trials,
                      bool with_headings) {
  std::set<std::string> names;
  for (const auto& [name, parameter] : spec.parameters()) names.insert(name);
  std::string csv;
  if (with_headings) {
    std::set<std::string> taken = {"trial", "experiment", "state", "step", "message"};
    const auto heading = [&taken](const char* kind, const std::string& name) {
      return CsvText(taken.insert(name).second ? name : kind + name) + ",";
    };
    const std::string goal =
        spec.has_goal() ? heading("metrics.", spec.goal().metric()) + "step," : "";
    csv = "trial,experiment,";
    for (const std::string& name : names) csv += heading("parameters.", name);
    absl::StrAppend(&csv, "state,", goal, "message\r\n");
  }
  for (const StoredTrial& stored : trials) {
    const v1::Trial& trial = stored.shown();
    absl::StrAppend(&csv, trial.number(), ",", trial.experiment_id(), ",");
    for (const std::string& name : names) {
      absl::StrAppend(&csv, CsvValue(trial.parameters().at(name)), ",");
    }
    absl::StrAppend(&csv, TrialStateWord(trial.state()), ",");
    if (trial.has_value()) {
      absl::StrAppend(&csv, CsvNumber(trial.value()), ",", CsvNumber(trial.step()), ",");
    } else if (spec.has_goal()) {
      csv += ",,";
    }
    absl::StrAppend(&csv, CsvText(trial.message()), "\r\n");
  }
  return csv;
}

}  // namespace slipway::experiment
