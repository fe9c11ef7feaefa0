#include <gmock/gmock.h>

#include "services/experiment/lifecycle/wait_explanation.h"
#include "tests/services/experiment/scheduler/world.h"

namespace slipway::experiment {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string Words(const v1::QueueWait& wait) { return ExplainQueueWait(wait, "a", "t"); }

TEST(Order, AGroupStartsWholeOrHoldsNothing) {
  World world;
  world.Submit("first", {.replicas = 6, .space = "b"});
  world.Submit("second", {.replicas = 6});
  EXPECT_EQ(world.Held()[kGpu], 6);
  EXPECT_EQ(Words(world.Why("second")),
            "waiting for GPUs: the job needs 6 GPUs, with 2 GPUs free of 8 GPUs; held by \"b\" (6 "
            "GPUs); position 1 in the queue");
  EXPECT_THAT(Words(world.Why("second", "b")), testing::HasSubstr("by other namespaces (6 GPUs);"));
  world.End("first");
  EXPECT_THAT(world.Running(), ElementsAre("second"));
}

TEST(Order, IsPriorityAndThenArrivalAcrossNamespaces) {
  World world;
  world.Submit("holder", {.gpus = 8});
  world.Submit("low", {.gpus = 8, .priority = -1});
  world.Submit("old", {.gpus = 8, .space = "z"});
  world.Submit("new", {.gpus = 8});
  world.Submit("urgent", {.gpus = 8, .space = "y", .priority = 5});
  EXPECT_EQ(world.Why("new").position(), 3);
  for (const char* next : {"urgent", "old", "new", "low"}) {
    world.End(world.Running().at(0));
    EXPECT_THAT(world.Running(), ElementsAre(next));
  }
  EXPECT_EQ(world.preemptions, 0);
}

TEST(Order, ASmallJobDoesNotPassALargeOneThatItCouldDelay) {
  World world;
  world.Submit("holder", {.gpus = 4});
  world.Submit("large", {.gpus = 6});
  world.Submit("small", {.gpus = 1});
  world.Submit("brief", {.gpus = 1, .deadline = 5});
  EXPECT_THAT(world.Running(), ElementsAre("holder"));
  EXPECT_EQ(world.Why("small").reason(), v1::WAIT_REASON_BEHIND);
}

TEST(Order, AJobPassesIfTheDeadlinesShowThatItEndsFirst) {
  World world;
  world.Submit("holder", {.gpus = 4, .deadline = 100});
  world.Pass(40);
  world.Submit("large", {.gpus = 8});
  world.Submit("long", {.deadline = 61});
  world.Submit("short", {.deadline = 60});
  EXPECT_THAT(world.Running(), ElementsAre("holder", "short"));
}

TEST(Order, APreemptibleJobPassesAndIsStoppedWhenThatLetsTheLargeOneStart) {
  World world;
  world.Submit("holder", {.gpus = 4});
  world.Submit("large", {.gpus = 8});
  world.Submit("filler", {.gpus = 2, .preemptible = true});
  EXPECT_THAT(world.Running(), ElementsAre("filler", "holder"));
  world.End("holder");
  EXPECT_THAT(world.Stopping(), ElementsAre("filler"));
  world.Pass(World::kGrace);
  EXPECT_THAT(world.Running(), ElementsAre("large"));
}

TEST(Order, AJobThatHasPassedAlsoGivesWayToAnOlderOneThatQueuesAgain) {
  World world;
  world.Submit("older", {.gpus = 4});
  world.Submit("large", {.gpus = 8});
  world.Submit("filler", {.gpus = 4, .preemptible = true});
  world.Resize("older", 8);
  EXPECT_THAT(world.Stopping(), ElementsAre("filler"));
}

TEST(Order, AQueueForGpusHoldsUpNoJobWithoutThemButKeepsItsCpus) {
  World world("gpu=8,cpu=8");
  world.Submit("holder", {.gpus = 8});
  world.Submit("large", {.gpus = 8, .resources = "cpu=6"});
  world.Submit("modest", {.gpus = 0, .resources = "cpu=2"});
  world.Submit("more", {.gpus = 0, .resources = "cpu=1"});
  EXPECT_THAT(world.Running(), ElementsAre("holder", "modest"));
  world.End("holder");
  EXPECT_THAT(world.Running(), ElementsAre("large", "modest"));
}

TEST(Order, AJobThatCanNeverFitHoldsUpNobody) {
  World world;
  world.Submit("vast", {.gpus = 9});
  world.Submit("small", {});
  EXPECT_THAT(world.Running(), ElementsAre("small"));
  EXPECT_EQ(world.Why("vast").reason(), v1::WAIT_REASON_TOO_LARGE);
}

TEST(Order, OnOneMachineMoreCpuThanThereIsTakesAllOfIt) {
  World world("cpu=4");
  world.capacity.set_is_one_machine(true);
  world.Submit("greedy", {.gpus = 0, .resources = "cpu=64"});
  world.Submit("modest", {.gpus = 0, .resources = "cpu=100m"});
  EXPECT_THAT(world.Running(), ElementsAre("greedy"));
}

TEST(Order, MaxRunningCountsANamespacesJobsAndAVictimKeepsItsSlot) {
  World world("gpu=8", {.defaults = {.running = 1}});
  world.Submit("victim", {.gpus = 8, .preemptible = true});
  world.Submit("next", {.gpus = 0});
  world.Submit("urgent", {.gpus = 8, .space = "b", .priority = 1});
  world.Pass(World::kGrace);
  EXPECT_THAT(world.Running(), ElementsAre("urgent"));
  EXPECT_EQ(world.Why("next").max_running(), 1);
  world.End("urgent");
  EXPECT_THAT(world.Running(), ElementsAre("victim"));
}

TEST(Nodes, ScatteredGpusDoNotStartAReplicaThatNeedsThemTogether) {
  World world;
  world.AddNode(4, 2);
  world.AddNode(4, 2);
  world.Submit("wide", {.gpus = 4});
  EXPECT_EQ(world.Why("wide").reason(), v1::WAIT_REASON_SCATTERED);
  EXPECT_TRUE(world.Why("wide").holders(0).outside());
  // No queue can wait out the others' pods, so nothing is kept for it.
  world.Submit("spread", {.gpus = 2, .replicas = 2});
  EXPECT_THAT(world.Running(), ElementsAre("spread"));
}

TEST(Nodes, AJobThatWaitsForOnePoolHoldsUpNoneForAnother) {
  World world;
  world.AddNode(4, 0, "fast");
  world.AddNode(4, 0, "slow");
  Ask fast = {.gpus = 3};
  (*fast.placement.mutable_node_selector())["pool"] = "fast";
  world.Submit("first", fast);
  world.Submit("second", fast);
  fast.gpus = 1;
  world.Submit("third", fast);
  world.Submit("anywhere", {.gpus = 4});
  EXPECT_THAT(world.Running(), ElementsAre("anywhere", "first"));
}

TEST(Nodes, ATaintKeepsOffAllButThoseThatTolerateIt) {
  World world;
  world.AddNode(1);
  world.AddNode(1);
  world.nodes[1].add_taints()->set_key("reserved");
  Ask tolerant;
  tolerant.placement.add_tolerations()->set_operator_("Exists");
  world.Submit("first", {});
  world.Submit("second", {});
  world.Submit("tolerant", tolerant);
  EXPECT_THAT(world.Running(), ElementsAre("first", "tolerant"));
}

TEST(Nodes, PodsThatTheClusterWouldPreemptAreNoObstacle) {
  World world;
  world.AddNode(4, 4);
  (*world.capacity.mutable_priority_classes())["high"] = 10;
  Ask high = {.gpus = 4};
  high.placement.set_priority_class_name("high");
  world.Submit("plain", {.gpus = 4});
  world.Submit("high", high);
  world.Submit("higher", high);
  EXPECT_THAT(world.Running(), ElementsAre("high"));
}

TEST(Nodes, TheRoomOfAJobThatTheClusterDoesNotPlaceGoesToOthers) {
  World world;
  world.AddNode(4);
  world.places = false;
  world.Submit("stuck", {.gpus = 4});
  world.Submit("next", {.gpus = 4});
  world.Pass(59);
  EXPECT_THAT(world.Running(), ElementsAre("stuck"));
  world.Pass(2);
  EXPECT_THAT(world.Running(), ElementsAre("next", "stuck"));
}

TEST(Nodes, WithNoNodeOfItsKindOneGroupGoesToTheClusterAndTheRestAreWanted) {
  World world;
  world.AddNode(0);
  world.Set("a", "", "gpu=6");
  world.places = false;
  for (const char* id : {"1", "2", "3", "4"}) world.Submit(id, {.replicas = 2});
  EXPECT_THAT(world.Running(), ElementsAre("1"));
  ASSERT_EQ(world.findings().wanted.size(), 1);
  // As many as the limit would let start.
  EXPECT_EQ(world.findings().wanted[0].second, 2);
}

TEST(Nodes, AJobOfAnotherQueueingSystemPassesThrough) {
  World world;
  world.capacity.set_has_outside_queues(true);
  world.Set("a", "", "gpu=1");
  world.Submit("theirs", {.gpus = 100, .names_outside_queue = true});
  world.Submit("ours", {});
  EXPECT_THAT(world.Running(), ElementsAre("ours", "theirs"));
}

TEST(Nodes, NothingIsKeptForAJobThatAnotherSystemsJobKeepsOut) {
  World world;
  world.capacity.set_has_outside_queues(true);
  world.AddNode(8, 4);
  world.nodes[0].mutable_placements(0)->set_experiment_id("theirs");
  world.Submit("theirs", {.gpus = 4, .names_outside_queue = true});
  world.Submit("large", {.gpus = 8});
  world.Submit("small", {});
  EXPECT_THAT(world.Running(), ElementsAre("small", "theirs"));
}

TEST(Sharing, AnIdleShareIsBorrowedAndTakenBackFromTheYoungest) {
  World world;
  world.Set("a", "gpu=4");
  world.Set("b", "gpu=4");
  for (const char* id : {"a1", "a2", "a3", "a4"}) world.Submit(id, {.gpus = 2});
  EXPECT_FALSE(world.lives["a2"].entry.borrowed());
  EXPECT_TRUE(world.lives["a3"].entry.borrowed());
  world.Submit("b1", {.gpus = 2, .space = "b"});
  EXPECT_THAT(world.Stopping(), ElementsAre("a4"));
  EXPECT_EQ(world.Why("b1").reason(), v1::WAIT_REASON_PREEMPTING);
  world.Pass(World::kGrace);
  EXPECT_THAT(world.Running(), ElementsAre("a1", "a2", "a3", "b1"));
  world.End("a1");
  EXPECT_FALSE(world.lives["a3"].entry.borrowed());
}

TEST(Sharing, AJobThatIsNotPreemptibleUsesOnlyItsShareAndWhatIsNobodys) {
  World world;
  world.Set("a", "gpu=2");
  world.Set("b", "gpu=4");
  for (const char* id : {"1", "2", "3"}) world.Submit(id, {.gpus = 2, .preemptible = false});
  EXPECT_THAT(world.Running(), ElementsAre("1", "2"));
  EXPECT_EQ(world.Why("3").reason(), v1::WAIT_REASON_WOULD_BORROW);
}

TEST(Sharing, SmallJobsDoNotKeepALargeOneFromItsQueuesLimitOrGuarantee) {
  for (const bool is_limit : {true, false}) {
    World world;
    world.Set("a", is_limit ? "" : "gpu=4", is_limit ? "gpu=4" : "");
    world.Submit("other", {.gpus = is_limit ? 1 : 7, .space = "b"});
    world.Submit("first", {});
    world.Submit("large", {.gpus = 4});
    world.Submit("small", {});
    EXPECT_THAT(world.Running(), ElementsAre("first", "other"));
    world.End("first");
    world.Pass(World::kGrace);
    EXPECT_THAT(world.Running(), testing::Contains("large"));
  }
}

TEST(Sharing, AGuaranteeDoesNotLetSmallJobsStarveALargeOneOfTheirOwnQueue) {
  World world;
  world.Set("a", "gpu=4");
  for (const char* id : {"1", "2"}) world.Submit(id, {.gpus = 2});
  world.Submit("large", {.gpus = 8});
  world.Submit("small", {.gpus = 2});
  world.End("1");
  world.End("2");
  EXPECT_THAT(world.Running(), ElementsAre("large"));
}

TEST(Sharing, ALargeJobThatWaitsForOthersDoesNotKeepItsQueueFromItsGuarantee) {
  World world;
  world.Set("a", "gpu=4");
  world.Submit("borrower", {.gpus = 8, .space = "b"});
  world.Submit("large", {.gpus = 6});
  world.Submit("small", {.gpus = 2});
  EXPECT_THAT(world.Stopping(), ElementsAre("borrower"));
}

TEST(Sharing, NothingIsKeptForOneGuaranteeFromAnother) {
  World world("gpu=8,memory=24Gi");
  world.Set("a", "gpu=4");
  world.Set("b", "gpu=4");
  world.Submit("hog", {.gpus = 0, .space = "c", .resources = "memory=16Gi"});
  world.Submit("blocked", {.resources = "memory=16Gi"});
  world.Submit("owner", {.gpus = 4, .space = "b", .resources = "memory=1Gi"});
  world.Submit("other", {.gpus = 0, .space = "c", .resources = "memory=1Gi"});
  EXPECT_THAT(world.Running(), ElementsAre("hog", "owner"));
}

TEST(Sharing, APausedQueueStartsNothingAndHoldsUpNobody) {
  World world;
  world.Set("a", "").set_paused(true);
  world.Submit("paused", {.gpus = 8});
  world.Submit("other", {.space = "b"});
  EXPECT_THAT(world.Running(), ElementsAre("other"));
  EXPECT_EQ(world.Why("paused").reason(), v1::WAIT_REASON_QUEUE_PAUSED);
}

TEST(Preemption, TakesTheFewestAndThenTheYoungest) {
  World world("gpu=12");
  for (const auto& [id, gpus] :
       {std::pair("old4", 4), {"young4", 4}, {"x", 2}, {"y", 1}, {"z", 1}}) {
    world.Submit(id, {.gpus = gpus, .preemptible = true});
  }
  world.Submit("urgent", {.gpus = 5, .priority = 1});
  EXPECT_THAT(world.Stopping(), ElementsAre("young4", "z"));
}

TEST(Preemption, StopsNobodyIfThatWouldNotSuffice) {
  World world;
  world.Submit("plain", {.gpus = 4});
  world.Submit("yielding", {.gpus = 4, .preemptible = true});
  world.Submit("urgent", {.gpus = 8, .priority = 9});
  EXPECT_THAT(world.Stopping(), IsEmpty());
}

TEST(Preemption, KeepsTheRoomEvenFromAHigherPriorityAndAcrossLeaders) {
  World world;
  world.Submit("victim", {.gpus = 6, .preemptible = true});
  world.Submit("urgent", {.gpus = 8, .priority = 1});
  world.ChangeLeader();
  world.Submit("later", {.gpus = 2, .priority = 2});
  world.Pass(World::kGrace);
  EXPECT_THAT(world.Running(), ElementsAre("urgent"));
}

TEST(Preemption, MakesRoomWithinAQueuesLimit) {
  World world;
  world.Set("a", "", "gpu=2");
  world.Submit("elsewhere", {.space = "b", .preemptible = true});
  world.Submit("own", {.gpus = 2, .preemptible = true});
  world.Submit("urgent", {.priority = 1});
  EXPECT_THAT(world.Stopping(), ElementsAre("own"));
}

TEST(Preemption, NoPriorityTakesAnotherQueuesGuarantee) {
  World world;
  world.Set("b", "gpu=8");
  world.Submit("theirs", {.gpus = 8, .space = "b", .preemptible = true});
  world.Submit("urgent", {.priority = 1000});
  EXPECT_THAT(world.Stopping(), IsEmpty());
}

}  // namespace
}  // namespace slipway::experiment
