#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "services/experiment/sweeps/search_space.h"
#include "services/experiment/sweeps/sweep_state.h"

namespace slipway::experiment {
namespace {

using testing::ElementsAre;
using testing::Pair;

v1::SweepSpec Halving(int factor) {
  v1::SweepSpec spec;
  spec.set_parallel(100);
  spec.mutable_goal()->set_metric("loss");
  spec.mutable_goal()->set_direction("minimize");
  spec.mutable_early_stopping()->set_min_step(2);
  spec.mutable_early_stopping()->set_reduction_factor(factor);
  return spec;
}

TEST(Rungs, LetOnlyTheBestPartSoFarGoOn) {
  for (const int sign : {1, -1}) {
    Rungs rungs(Halving(4).early_stopping(), /*maximizes=*/sign < 0);
    std::vector<double> gone_on;
    for (const double value : {5., 6., 4., 7., 4., 3., 9., 3.5}) {
      if (rungs.Add(0, sign * value).goes_on) gone_on.push_back(value);
    }
    EXPECT_THAT(gone_on, ElementsAre(5, 4, 4, 3, 3.5));
    EXPECT_EQ(rungs.StepOf(2), 32);
  }
}

TEST(SearchSpace, AShuffledGridStillHasEachCombinationOnce) {
  v1::SweepSpec spec = Halving(3);
  spec.set_method("grid");
  for (const char* name : {"A", "B", "C"}) {
    for (const char* value : {"1", "2", "3"}) (*spec.mutable_parameters())[name].add_values(value);
  }
  const SearchSpace space(spec);
  std::vector<Assignment> all;
  for (int number = 1; number <= space.size(); ++number) all.push_back(space.At(number));
  EXPECT_FALSE(std::ranges::is_sorted(all));
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 27);
}

TEST(SearchSpace, DrawsAreEvenOnTheirScaleAndReachBothEnds) {
  v1::SweepSpec spec;
  spec.set_method("random");
  spec.set_trials(4000);
  v1::SweepParameter& rate = (*spec.mutable_parameters())["RATE"];
  rate.set_min(1e-4);
  rate.set_max(1);
  rate.set_scale("log");
  v1::SweepParameter& depth = (*spec.mutable_parameters())["DEPTH"];
  depth.set_min(-2);
  depth.set_max(1);
  depth.set_integer(true);
  const SearchSpace space(spec);
  std::map<double, int> decades;
  std::map<std::string, int> depths;
  for (int number = 1; number <= space.size(); ++number) {
    const Assignment values = space.At(number);
    ++decades[std::floor(std::log10(std::stod(values.at("RATE"))))];
    ++depths[values.at("DEPTH")];
  }
  const auto even = testing::AllOf(testing::Gt(900), testing::Lt(1100));
  EXPECT_THAT(decades, ElementsAre(Pair(-4, even), Pair(-3, even), Pair(-2, even), Pair(-1, even)));
  EXPECT_THAT(depths,
              ElementsAre(Pair("-1", even), Pair("-2", even), Pair("0", even), Pair("1", even)));
}

TEST(TrialSpec, FillsInWordsOnceAndLeavesAShellCommandAlone) {
  v1::ExperimentSpec spec;
  spec.mutable_meta()->set_cmd("echo $(A)");
  spec.mutable_meta()->add_args("--a=$(A) $(B) $(C)");
  (*(*spec.mutable_spec())["Worker"].mutable_env_vars())["A"] = "the role's";

  spec = TrialSpec(spec, "s", 1, {{"A", "$(B)"}, {"B", "2"}});

  EXPECT_EQ(spec.meta().cmd(), "echo $(A)");
  EXPECT_THAT(spec.meta().args(), ElementsAre("--a=$(B) 2 $(C)"));
  EXPECT_TRUE(spec.spec().at("Worker").env_vars().empty());
}

// A sweep, with a store that it can be loaded from again.
class StoredSearch {
 public:
  explicit StoredSearch(int total) {
    StoredSweep sweep;
    *sweep.mutable_shown()->mutable_goal() = spec_.goal();
    sweep.mutable_shown()->mutable_status()->set_total(total);
    state.emplace(sweep, spec_);
    for (int number = 1; number <= total; ++number) {
      trials[number].mutable_shown()->set_number(number);
      state->NoteCreated(trials[number]);
    }
  }

  void Report(int number, double step, double value) {
    curves_[number].add_steps(step);
    curves_[number].add_values(value);
    state->NoteCurve(number, curves_[number]);
    Save();
  }

  void End(int number, v1::Phase phase) {
    Record record;
    record.mutable_experiment()->mutable_status()->set_phase(phase);
    state->NoteRecord(number, &record);
    state->Summarize("", absl::UnixEpoch());
    Save();
  }

  void Reload() {
    state.emplace(StoredSweep(state->sweep()), spec_);
    for (const auto& [number, trial] : trials) state->Restore(trial);
  }

  const v1::SweepStatus& status() const { return state->sweep().shown().status(); }

  std::optional<SweepState> state;
  std::map<int, StoredTrial> trials;

 private:
  void Save() {
    for (const StoredTrial& trial : state->TakeChanged()) trials[trial.shown().number()] = trial;
  }

  const v1::SweepSpec spec_ = Halving(3);
  std::map<int, v1::Series> curves_;
};

TEST(SweepState, NeitherNanNorInfinityNorAStoppedTrialIsTheBest) {
  StoredSearch search(4);
  search.Report(1, 2, 5);
  search.Report(2, 1, NAN);
  search.Report(3, 1, -HUGE_VAL);
  search.Report(4, 2, 6);
  search.Report(4, 3, 0);
  EXPECT_EQ(search.trials[2].stop_reason(), "loss was NaN at step 1");
  EXPECT_EQ(search.trials[4].stop_reason(), "loss was 6 at step 2, which is place 2 of 2");

  search.End(2, v1::PHASE_FAILED);
  search.End(3, v1::PHASE_SUCCEEDED);
  search.End(4, v1::PHASE_CANCELLED);
  search.End(1, v1::PHASE_SUCCEEDED);

  EXPECT_EQ(search.status().phase(), v1::PHASE_SUCCEEDED);
  EXPECT_EQ(search.status().stopped(), 2);
  EXPECT_EQ(search.status().best().number(), 1);
}

TEST(SweepState, ARungThatThinningHasHiddenSetsNoBarForOthers) {
  StoredSearch search(2);
  v1::Series thinned;
  for (int step = 1; step < 20'000; step += 20) {
    thinned.add_steps(step);
    thinned.add_values(1.0 / step);
  }
  search.state->NoteCurve(1, thinned);
  search.Report(2, 2, 0.5 / 2);
  search.Reload();
  search.Report(2, 6, 0.5 / 6);
  EXPECT_EQ(search.trials[2].stop_reason(), "");
  EXPECT_EQ(search.trials[2].rung_values_size(), 2);
}

TEST(SweepState, ReloadsAtAnyMomentChangeNoDecision) {
  const auto play = [](int seed, bool reloads) {
    std::mt19937 random(seed);
    StoredSearch search(20);
    std::map<int, int> steps;
    while (!search.state->unfinished().empty()) {
      const auto& unfinished = search.state->unfinished();
      const int number =
          std::next(unfinished.begin(), static_cast<int>(random() % unfinished.size()))->first;
      search.Report(number, ++steps[number], static_cast<double>(random() % 10));
      if (!search.trials[number].stop_reason().empty()) {
        search.End(number, v1::PHASE_CANCELLED);
      } else if (steps[number] == 20) {
        search.End(number, v1::PHASE_SUCCEEDED);
      }
      if (random() % 5 == 0 && reloads) search.Reload();
    }
    EXPECT_GT(search.status().stopped(), 0);
    std::string result = search.status().DebugString();
    for (const auto& [number, trial] : search.trials) result += trial.DebugString();
    return result;
  };
  for (int seed = 1; seed <= 30; ++seed) EXPECT_EQ(play(seed, true), play(seed, false)) << seed;
}

}  // namespace
}  // namespace slipway::experiment
