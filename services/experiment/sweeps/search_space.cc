#include "services/experiment/sweeps/search_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/base/stable_hash.h"
#include "common/base/text.h"

// The standard fixes the output of mt19937_64 and seed_seq, but not that of its distributions or of
// std::shuffle.
namespace slipway::experiment {
namespace {

// From 0, and below 1. Each parameter has its own, so that adding one leaves the others as they
// were.
double Draw(int seed, int number, const std::string& name) {
  std::seed_seq seeds = {static_cast<uint32_t>(seed), static_cast<uint32_t>(number),
                         StableHash(name)};
  return std::ldexp(static_cast<double>(std::mt19937_64(seeds)() >> 11), -53);
}

std::string ValueAt(const v1::SweepParameter& parameter, double fraction) {
  if (!parameter.values().empty()) {
    return parameter.values(static_cast<int>(fraction * parameter.values_size()));
  }
  const double least = parameter.min();
  const double most = parameter.max() + (parameter.integer() ? 1 : 0);
  const double drawn = parameter.scale() == "log"
                           ? std::exp(std::lerp(std::log(least), std::log(most), fraction))
                           : std::lerp(least, most, fraction);
  const double value = std::clamp(drawn, least, parameter.max());
  if (parameter.integer()) return absl::StrCat(static_cast<int64_t>(std::floor(value)));
  std::string text = absl::StrFormat("%.6g", value);
  const bool is_wide = most - least > std::abs(value) / 100;
  double rounded = 0;
  const bool is_within = absl::SimpleAtod(text, &rounded) && rounded >= least && rounded <= most;
  return is_wide && is_within ? text : absl::StrFormat("%.17g", value);
}

// For a Meta or a TaskSpec.
template <typename Holder>
void FillWords(const std::vector<std::pair<std::string, std::string>>& references, Holder& holder) {
  for (auto* words : {holder.mutable_command(), holder.mutable_args()}) {
    for (std::string& word : *words) absl::StrReplaceAll(references, &word);
  }
}

}  // namespace

SearchSpace::SearchSpace(const v1::SweepSpec& sweep)
    : parameters_(sweep.parameters().begin(), sweep.parameters().end()),
      is_grid_(sweep.method() == "grid"),
      seed_(sweep.seed()) {
  if (!is_grid_) {
    size_ = sweep.trials();
    return;
  }
  for (const auto& [name, parameter] : parameters_) size_ *= parameter.values_size();
  // In order, each trial may beat all before it, and then none would be stopped.
  if (!sweep.has_early_stopping()) return;
  order_.resize(size_);
  std::iota(order_.begin(), order_.end(), 0);
  std::mt19937_64 random(static_cast<uint32_t>(seed_));
  for (size_t left = order_.size(); left > 1; --left) {
    std::swap(order_[left - 1], order_[random() % left]);
  }
}

Assignment SearchSpace::At(int number) const {
  Assignment values;
  int rest = order_.empty() ? number - 1 : order_[number - 1];
  for (auto entry = parameters_.rbegin(); entry != parameters_.rend(); ++entry) {
    const auto& [name, parameter] = *entry;
    if (is_grid_) {
      values[name] = parameter.values(rest % parameter.values_size());
      rest /= parameter.values_size();
    } else {
      values[name] = ValueAt(parameter, Draw(seed_, number, name));
    }
  }
  return values;
}

v1::ExperimentSpec TrialSpec(v1::ExperimentSpec spec, const std::string& sweep_id, int number,
                             const Assignment& values) {
  constexpr size_t kMaxStemBytes = 245;
  spec.clear_sweep();
  v1::Meta& meta = *spec.mutable_meta();
  meta.set_name(absl::StrCat(Abridge(meta.name(), kMaxStemBytes), "-", number));
  (*meta.mutable_labels())[kSweepLabel] = sweep_id;
  std::vector<std::pair<std::string, std::string>> references;
  for (const auto& [name, value] : values) {
    (*meta.mutable_env_vars())[name] = value;
    for (auto& [role, task] : *spec.mutable_spec()) task.mutable_env_vars()->erase(name);
    references.emplace_back(absl::StrCat("$(", name, ")"), value);
  }
  FillWords(references, meta);
  for (auto& [role, task] : *spec.mutable_spec()) FillWords(references, task);
  return spec;
}

}  // namespace slipway::experiment
