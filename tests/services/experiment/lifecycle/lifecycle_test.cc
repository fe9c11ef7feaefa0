#include "services/experiment/lifecycle/lifecycle.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "common/spec/names.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/update.h"
#include "services/experiment/model/demand.h"
#include "services/experiment/model/record_state.h"
#include "tests/services/experiment/records.h"

namespace slipway::experiment {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = DueOrder::Kind;

// An experiment, a clock, and every event so far.
struct Life {
  explicit Life(const std::string& extra = "", bool has_room = true)
      : admits(has_room), record(NewRecord("x", extra)) {
    Keep(Begin(record, now));
  }

  bool Keep(const absl::StatusOr<Change>& change) {
    if (!change.ok()) return false;
    events.insert(events.end(), change->events.begin(), change->events.end());
    if (admits) {
      const Change admission = Admit(record, {}, now);
      events.insert(events.end(), admission.events.begin(), admission.events.end());
    }
    return change->modified;
  }
  bool See(const internal::v1::AttemptObservation& seen) {
    return Keep(Observe(record, seen, limits, now));
  }
  bool See(internal::v1::AttemptState state, v1::Reason reason = v1::REASON_UNSPECIFIED) {
    return See(Seen("x", LastAttempt(record).number(), state, reason));
  }
  void Fail(v1::Reason reason) { See(internal::v1::ATTEMPT_STATE_FAILED, reason); }
  void FireNextTimer() {
    now = NextTimer(record);
    ASSERT_NE(now, absl::InfiniteFuture());
    Keep(Tick(record, now));
  }
  absl::StatusOr<Change> Edit(const std::function<void(v1::ExperimentSpec&)>& edit,
                              const std::string& user = "admin") {
    v1::ExperimentSpec spec = record.experiment().spec();
    edit(spec);
    absl::StatusOr<Change> change = Update(record, user, spec, {}, now);
    Keep(change);
    return change;
  }

  const v1::ExperimentStatus& status() const { return record.experiment().status(); }
  std::vector<std::string> Phases() const {
    std::vector<std::string> phases;
    for (const v1::Event& event : events) {
      if (event.phase() != event.previous_phase()) phases.push_back(PhaseWord(event.phase()));
    }
    return phases;
  }

  RetryLimits limits{.max_preemptions = 5};
  absl::Time now = kStart;
  // Whether each attempt leaves the queue at once.
  bool admits;
  Record record;
  std::vector<v1::Event> events;
};

void ChangeCommand(v1::ExperimentSpec& spec) { spec.mutable_meta()->mutable_cmd()->append("!"); }

TEST(Lifecycle, AJobSeenOnlyAtItsEndStillShowsRunning) {
  Life life;
  life.See(internal::v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_THAT(life.Phases(), ElementsAre("Pending", "Running", "Succeeded"));
  EXPECT_FALSE(IsActive(life.record));
}

TEST(Lifecycle, TheSuccessOfASpecThatWasReplacedDoesNotCountAfterACancelEither) {
  Life life;
  life.See(internal::v1::ATTEMPT_STATE_RUNNING);
  ASSERT_TRUE(life.Edit(ChangeCommand).ok());
  life.Keep(Cancel(life.record, life.now));
  life.See(internal::v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_EQ(life.status().phase(), v1::PHASE_CANCELLED);
}

TEST(Lifecycle, RepeatedAndLateObservationsChangeNothing) {
  Life life;
  EXPECT_TRUE(life.See(internal::v1::ATTEMPT_STATE_RUNNING));
  EXPECT_FALSE(life.See(internal::v1::ATTEMPT_STATE_RUNNING));
  life.Fail(v1::REASON_EXIT_CODE);
  life.FireNextTimer();
  EXPECT_FALSE(life.See(Seen("x", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_EXIT_CODE)));
}

TEST(Lifecycle, PendingRepeatsTheSubmittersWords) {
  Life life;
  internal::v1::AttemptObservation waiting = Seen("x", 1, internal::v1::ATTEMPT_STATE_WAITING);
  waiting.set_message("waiting for 2 GPUs");
  life.See(waiting);
  EXPECT_EQ(life.status().message(), "waiting for 2 GPUs");
  EXPECT_EQ(life.events.back().type(), v1::EVENT_TYPE_UPDATED);
}

TEST(RetryPolicy, TheDelayDoublesUpToFiveMinutesUntilTheBudgetIsSpent) {
  Life life("run_policy { backoff_limit: 4 retry_delay { seconds: 60 } }");
  std::vector<int64_t> delays;
  for (life.Fail(v1::REASON_EXIT_CODE); IsActive(life.record); life.Fail(v1::REASON_STALLED)) {
    delays.push_back(absl::ToInt64Seconds(NextTimer(life.record) - life.now));
    life.FireNextTimer();
  }
  EXPECT_THAT(delays, ElementsAre(60, 120, 240, 300));
  EXPECT_EQ(life.status().phase(), v1::PHASE_FAILED);
  EXPECT_EQ(life.status().reason(), v1::REASON_STALLED);
}

TEST(RetryPolicy, PreemptionDoesNotSpendTheBudgetButHasACap) {
  Life life("run_policy { backoff_limit: 0 }");
  for (life.Fail(v1::REASON_PREEMPTED); IsActive(life.record); life.Fail(v1::REASON_PREEMPTED)) {
    life.FireNextTimer();
  }
  EXPECT_EQ(life.status().attempts_size(), 6);
  EXPECT_THAT(life.status().message(), HasSubstr("6 preemptions"));
}

TEST(RetryPolicy, WhatCannotSucceedFailsAtOnce) {
  for (const v1::Reason reason : {v1::REASON_COMMAND_NOT_FOUND, v1::REASON_IMAGE_UNAVAILABLE,
                                  v1::REASON_REJECTED, v1::REASON_LOST}) {
    Life life;
    life.Fail(reason);
    EXPECT_EQ(life.status().phase(), v1::PHASE_FAILED);
    EXPECT_EQ(life.status().reason(), reason);
  }
}

TEST(MemoryGrowth, RaisesTheKilledRoleUpToTheMaximumAndLeavesTheSpecAlone) {
  Life life(R"(spec { key: "Other" value { replicas: 1 resources: "memory=100Mi" } }
               run_policy { memory_growth { factor: 2 max: "300Mi" } })");
  std::vector<std::string> requests;
  for (int retry = 0; retry < 3; ++retry) {
    life.Fail(v1::REASON_OOM_KILLED);
    life.FireNextTimer();
    const internal::v1::AttemptPlan plan = PlanOf(life.record, "");
    requests.push_back(plan.spec().spec().at("Worker").resources());
    EXPECT_EQ(plan.spec().spec().at("Other").resources(), "memory=100Mi");
  }
  EXPECT_THAT(requests, ElementsAre("memory=200Mi", "memory=300Mi", "memory=300Mi"));
  EXPECT_EQ(life.record.experiment().spec().spec().at("Worker").resources(), "memory=100Mi");
}

TEST(Timers, TheDeadlineRunsFromFirstRunningAcrossAttempts) {
  Life life("run_policy { active_deadline_seconds: 30 }");
  EXPECT_EQ(NextTimer(life.record), absl::InfiniteFuture());
  life.Fail(v1::REASON_EXIT_CODE);
  life.FireNextTimer();
  life.FireNextTimer();
  EXPECT_EQ(life.now, kStart + absl::Seconds(30));
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStop, 2}));
  life.See(internal::v1::ATTEMPT_STATE_STOPPED);
  EXPECT_EQ(life.status().phase(), v1::PHASE_FAILED);
  EXPECT_EQ(life.status().reason(), v1::REASON_DEADLINE_EXCEEDED);
}

TEST(Timers, QueueingAgainDoesNotRestartThePendingTimeout) {
  Life life("run_policy { pending_timeout_seconds: 100 }");
  internal::v1::AttemptObservation requeued =
      Seen("x", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_REQUEUED);
  requeued.clear_start_time();
  life.See(requeued);
  life.FireNextTimer();
  EXPECT_THAT(life.Phases(), ElementsAre("Pending"));
  EXPECT_EQ(NextTimer(life.record), kStart + absl::Seconds(100));
}

TEST(Update, ANewCommandRestartsFreeOfChargeEvenIfTheOldOneFailsMeanwhile) {
  Life life("run_policy { backoff_limit: 0 }");
  life.See(internal::v1::ATTEMPT_STATE_RUNNING);
  ASSERT_TRUE(life.Edit(ChangeCommand).ok());
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStop, 1}));
  life.Fail(v1::REASON_EXIT_CODE);
  life.FireNextTimer();
  EXPECT_EQ(life.now, kStart);
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStart, 2}));
  EXPECT_EQ(life.status().attempts(0).reason(), v1::REASON_UPDATED);
}

TEST(Update, AQueuedJobKeepsAttemptOneAndMayChangeItsTargetUntilItIsAdmitted) {
  Life life("", /*has_room=*/false);
  const auto move_to = [](const char* name) {
    return [name](v1::ExperimentSpec& spec) { spec.mutable_meta()->set_target(name); };
  };
  ASSERT_TRUE(life.Edit(ChangeCommand).ok());
  ASSERT_TRUE(life.Edit(move_to("other")).ok());
  life.Keep(Admit(life.record, {}, life.now));
  EXPECT_EQ(life.record.target(), "other");
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStart, 1}));
  EXPECT_TRUE(absl::IsFailedPrecondition(life.Edit(move_to("third")).status()));
}

TEST(Update, ARunningJobHoldsWhatItWasAdmittedWithAndCannotDodgeAPreemption) {
  Life life("meta { preemptible: true }");
  ASSERT_TRUE(life.Edit([](auto& spec) { spec.mutable_meta()->set_preemptible(false); }).ok());
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStart, 1}));
  ASSERT_TRUE(
      life.Edit([](auto& spec) { spec.mutable_spec()->at("Worker").set_replicas(9); }).ok());
  EXPECT_TRUE(DemandOf(life.record).preemptible());
  EXPECT_EQ(TotalOf(DemandOf(life.record))[kReplicaCount], 2);
  life.See(internal::v1::ATTEMPT_STATE_STOPPED);
  EXPECT_EQ(TotalOf(DemandOf(life.record))[kReplicaCount], 9);
}

TEST(Update, ADeadlineByWhichAJobHasPassedAnotherCanOnlyFall) {
  Life life("run_policy { active_deadline_seconds: 30 }", /*has_room=*/false);
  life.Keep(Admit(life.record, {.passing = Passing::kByDeadline}, life.now));
  const auto set = [&life](int seconds) {
    return life.Edit(
        [=](auto& spec) { spec.mutable_run_policy()->set_active_deadline_seconds(seconds); });
  };
  EXPECT_TRUE(absl::IsFailedPrecondition(set(31).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(set(0).status()));
  EXPECT_TRUE(set(20).ok());
}

TEST(Update, NewTagsChangeTheEtagAndRestartNothing) {
  Life life;
  const std::string etag = life.record.experiment().etag();
  ASSERT_TRUE(life.Edit([](auto& spec) { spec.mutable_meta()->add_tags("best"); }).ok());
  EXPECT_NE(life.record.experiment().etag(), etag);
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStart, 1}));
  EXPECT_THAT(life.events.back().tags(), ElementsAre("best"));
}

TEST(Update, AnotherUsersCommandDoesNotGetTheOwnersEnvironment) {
  Life life;
  life.record.mutable_launch_context()->add_environment("SECRET=1");
  ASSERT_TRUE(life.Edit(ChangeCommand).ok());
  EXPECT_EQ(life.record.launch_context().environment_size(), 1);
  ASSERT_TRUE(life.Edit(ChangeCommand, "anonymous").ok());
  EXPECT_EQ(life.record.launch_context().environment_size(), 0);
}

TEST(Cancel, ARunningJobIsCancelledOnlyOnceItIsGone) {
  Life life;
  life.See(internal::v1::ATTEMPT_STATE_RUNNING);
  life.Keep(SetOutage(life.record, Unreachable(), life.now));
  life.Keep(Cancel(life.record, life.now));
  EXPECT_EQ(life.status().phase(), v1::PHASE_RUNNING);
  EXPECT_EQ(life.Edit(ChangeCommand).status().code(), absl::StatusCode::kFailedPrecondition);
  life.See(internal::v1::ATTEMPT_STATE_STOPPED);
  EXPECT_EQ(life.status().phase(), v1::PHASE_CANCELLED);
  EXPECT_FALSE(life.Keep(Cancel(life.record, life.now)));
}

TEST(Cancel, AJobThatNeverRanEndsWhileItsSubmitterIsAwayAndTheStopStaysOwed) {
  Life life;
  life.Keep(SetOutage(life.record, Unreachable(), life.now));
  EXPECT_EQ(life.status().message(),
            "waiting for the submitter of target \"default\", which is unreachable");
  life.Keep(Cancel(life.record, life.now));
  EXPECT_EQ(life.status().phase(), v1::PHASE_CANCELLED);
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStop, 1}));
  life.See(internal::v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_THAT(life.Phases(), ElementsAre("Pending", "Cancelled"));
  EXPECT_FALSE(IsActive(life.record));
}

TEST(Delete, StopsTheJobAndThenPurgesWithNoFurtherEvent) {
  Life life;
  life.Keep(Delete(life.record, life.now));
  EXPECT_EQ(DueOrderOf(life.record), (DueOrder{Kind::kStop, 1}));
  life.Fail(v1::REASON_EXIT_CODE);
  EXPECT_EQ(DueOrderOf(life.record).kind, Kind::kPurge);
  EXPECT_EQ(life.events.back().type(), v1::EVENT_TYPE_DELETED);
}

void TakeRandomStep(Life& life, std::mt19937& random) {
  const auto reason = static_cast<v1::Reason>(1 + random() % 7);
  switch (random() % 15) {
    case 9: {
      Preemptor preemptor;
      preemptor.set_experiment_id("y");
      life.Keep(Preempt(life.record, preemptor, life.now));
      break;
    }
    case 0:
      if (random() % 2 == 0) life.Keep(Cancel(life.record, life.now));
      break;
    case 1:
      life.Edit(ChangeCommand).IgnoreError();
      break;
    case 2:
      life.Keep(SetOutage(life.record, random() % 2 == 0 ? Unreachable() : Outage(), life.now));
      break;
    case 3:
    case 4:
      life.Fail(reason);
      break;
    case 5:
      life.See(static_cast<internal::v1::AttemptState>(1 + random() % 5), reason);
      break;
    case 6:
      life.See(internal::v1::ATTEMPT_STATE_RUNNING);
      break;
    case 7:
      life.See(internal::v1::ATTEMPT_STATE_SUCCEEDED);
      break;
    case 8:
      life.Edit([](v1::ExperimentSpec& spec) { spec.mutable_meta()->add_tags("t"); }).IgnoreError();
      break;
    default:
      life.now += absl::Seconds(random() % 8);
      life.Keep(Tick(life.record, life.now));
  }
}

// `commands` has what each attempt was given when it was first ordered to start.
void CheckOutcome(const Life& life, std::map<int, std::string>& commands) {
  const std::string& present = life.record.experiment().spec().meta().cmd();
  if (const DueOrder due = DueOrderOf(life.record); due.kind == Kind::kStart) {
    ASSERT_EQ(commands.try_emplace(due.attempt, present).first->second, present);
  }
  const v1::Attempt& last = LastAttempt(life.record);
  if (life.status().phase() == v1::PHASE_SUCCEEDED) {
    ASSERT_EQ(commands.at(last.number()), present);
    ASSERT_TRUE(last.has_start_time() && last.has_end_time());
    ASSERT_EQ(last.reason(), v1::REASON_UNSPECIFIED);
  } else if (IsTerminal(life.status().phase())) {
    ASSERT_NE(life.status().reason(), v1::REASON_UNSPECIFIED);
    ASSERT_NE(life.status().message(), "");
  }
  for (const v1::Attempt& attempt : life.status().attempts()) {
    // No attempt follows a success.
    ASSERT_TRUE(&attempt == &last || attempt.reason() != v1::REASON_UNSPECIFIED);
  }
}

TEST(Lifecycle, HoldsItsInvariantsUnderAnyOrderOfInputs) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Life life("run_policy { active_deadline_seconds: 60 pending_timeout_seconds: 20 }");
    std::map<int, std::string> commands = {{1, "true"}};
    for (int step = 0; step < 40; ++step) {
      TakeRandomStep(life, random);
      ASSERT_NO_FATAL_FAILURE(CheckOutcome(life, commands));
      ASSERT_EQ(life.events.back().phase(), life.status().phase());
      ASSERT_EQ(life.events.back().message(), life.status().message());
      // Something will always move an unfinished experiment on, and a wait says why.
      ASSERT_TRUE(!IsActive(life.record) || HasOpenAttempt(life.record) ||
                  NextTimer(life.record) != absl::InfiniteFuture());
      ASSERT_TRUE(life.status().phase() != v1::PHASE_PENDING || !life.status().message().empty());
      ASSERT_TRUE(!IsTerminal(life.status().phase()) ||
                  DueOrderOf(life.record).kind != Kind::kStart);
    }
    for (size_t index = 1; index < life.events.size(); ++index) {
      const v1::Phase before = life.events[index - 1].phase();
      ASSERT_EQ(life.events[index].previous_phase(), before);
      ASSERT_TRUE(!IsTerminal(before) || life.events[index].phase() == before);
    }
    for (int index = 0; index + 1 < life.status().attempts_size(); ++index) {
      ASSERT_TRUE(life.status().attempts(index).has_end_time());
    }
  }
}

}  // namespace
}  // namespace slipway::experiment
