#pragma once

#include <gtest/gtest.h>

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/spec/resources.h"
#include "services/experiment/model/demand.h"
#include "services/experiment/scheduler/queue_state.h"
#include "services/experiment/scheduler/views.h"

namespace slipway::experiment {

// A job of one role.
struct Ask {
  int gpus = 1;
  int replicas = 1;
  std::string space = "a";
  int priority = 0;
  std::optional<bool> preemptible;
  int deadline = 0;
  int seconds = 1'000'000;
  // Besides its GPUs.
  std::string resources;
  v1::KubernetesOptions placement;
  bool names_outside_queue = false;
};

// One target, whose jobs do as the policy says, in simulated seconds.
class World {
 public:
  static constexpr int kGrace = 30;

  struct Life {
    Ask ask;
    QueueEntry entry;
    Amounts total;
    int64_t submitted = 0;
    // Of the present state.
    int64_t ends = kNever;
    int64_t last_start = -1;
    int preemptions = 0;
  };

  explicit World(const std::string& pool = "gpu=8", NamespaceLimits limits = {})
      : limits_(std::move(limits)) {
    capacity.set_pool(Amounts::Parse(pool)->ToString());
    ChangeLeader();
  }

  // Builds the state afresh from what is stored.
  void ChangeLeader() {
    state_ = std::make_unique<QueueState>(std::vector<std::string>{"t"}, limits_);
    state_->Configure(settings_);
    for (const auto& [id, life] : lives) state_->Apply(life.entry);
  }

  void AddNode(int gpus, int held_by_others = 0, const std::string& pool = "") {
    capacity.set_has_nodes(true);
    internal::v1::Node& node = nodes.emplace_back();
    node.set_name(absl::StrCat("n", nodes.size()));
    node.set_allocatable(absl::StrCat("cpu=16,replicas=100,", kGpu, "=", gpus));
    (*node.mutable_labels())["pool"] = pool;
    if (held_by_others > 0)
      node.add_placements()->set_resources(absl::StrCat(kGpu, "=", held_by_others));
  }

  QueueSettings& Set(const std::string& space, const std::string& guaranteed,
                     const std::string& limit = "") {
    QueueSettings& settings = settings_.emplace_back();
    settings.set_target("t");
    settings.set_name_space(space);
    settings.set_guaranteed(Amounts::Parse(guaranteed)->ToString());
    settings.set_limit(Amounts::Parse(limit)->ToString());
    return settings;
  }

  void Enqueue(const std::string& id, const Ask& ask) {
    Life& life = lives[id] = {.ask = ask, .submitted = now};
    life.entry.set_id(id);
    life.entry.set_arrival(++arrivals_);
    life.entry.set_target("t");
    life.entry.set_name_space(ask.space);
    life.entry.set_priority(ask.priority);
    life.total = TotalOf(DemandFor(life));
    Enter(life, QueueEntry::QUEUED, kNever);
  }
  void Submit(const std::string& id, const Ask& ask) {
    Enqueue(id, ask);
    Settle();
  }
  // As an update does: it queues again, in its place.
  void Resize(const std::string& id, int gpus) {
    Life& life = lives.at(id);
    life.ask.gpus = gpus;
    life.total = TotalOf(DemandFor(life));
    Enter(life, QueueEntry::QUEUED, kNever);
    Settle();
  }
  void End(const std::string& id) {
    Enter(lives.at(id), QueueEntry::GONE, kNever);
    Settle();
  }

  // Decides until nothing is left to do. With `writes`, it carries out only so many steps of one
  // decision, as a leader that dies does.
  void Settle(std::optional<int> writes = std::nullopt) {
    for (int round = 0; CarryOut(Decide(), writes.value_or(1 << 30)) && !writes; ++round) {
      ASSERT_LT(round, 100) << "the decisions do not settle";
    }
  }

  // Goes on to the next end of a job or of its grace, but not past `until`. False at `until`.
  bool Step(int64_t until) {
    int64_t next = until;
    for (const auto& [id, life] : lives) next = std::min(next, life.ends);
    now = next;
    for (auto& [id, life] : lives) {
      if (life.ends > now) continue;
      const bool was_stopped = life.entry.state() == QueueEntry::STOPPING;
      Enter(life, was_stopped ? QueueEntry::QUEUED : QueueEntry::GONE, kNever);
    }
    Settle();
    return now < until;
  }
  void Pass(int64_t seconds) {
    for (const int64_t until = now + seconds; Step(until);) {
    }
  }

  std::vector<std::string> In(QueueEntry::State state) const {
    std::vector<std::string> ids;
    for (const auto& [id, life] : lives) {
      if (life.entry.state() == state) ids.push_back(id);
    }
    return ids;
  }
  std::vector<std::string> Running() const { return In(QueueEntry::ADMITTED); }
  std::vector<std::string> Stopping() const { return In(QueueEntry::STOPPING); }

  // By one namespace, or by all.
  Amounts Held(const std::string& space = "", bool with_stopping = true) const {
    Amounts held;
    for (const auto& [id, life] : lives) {
      const QueueEntry::State state = life.entry.state();
      const bool holds =
          state == QueueEntry::ADMITTED || (with_stopping && state == QueueEntry::STOPPING);
      if (holds && (space.empty() || space == life.ask.space)) held.Add(life.total);
    }
    return held;
  }

  // For the message of a failure.
  std::string Describe() const {
    std::string text;
    for (const QueueSettings& queue : settings_) text += queue.ShortDebugString() + "\n";
    for (const auto& [id, life] : lives) {
      const QueueEntry& entry = life.entry;
      if (entry.state() == QueueEntry::GONE) continue;
      const auto& preemptible = life.ask.preemptible;
      absl::StrAppend(
          &text, id, " of ", life.ask.space, ": ", QueueEntry::State_Name(entry.state()), ", ",
          life.total[kGpu], " GPUs, priority ", life.ask.priority, ", preemptible ",
          preemptible ? absl::StrCat(*preemptible) : "unset", entry.borrowed() ? ", borrowed" : "",
          entry.claimed() != 0 ? ", claim" : "", "\n");
    }
    return text;
  }

  v1::QueueWait Why(const std::string& id, const std::string& hidden = "") const {
    const auto may_see = [&](const std::string& space) { return space != hidden; };
    return WaitOf(*state_, *state_->Find(id), may_see).value_or(v1::QueueWait());
  }
  const TargetFindings& findings() const { return state_->targets().at("t").findings; }

  internal::v1::Capacity capacity;
  std::vector<internal::v1::Node> nodes;
  std::map<std::string, Life> lives;
  int64_t now = 1;
  int preemptions = 0;
  // Whether the cluster finds nodes for what is admitted.
  bool places = true;

 private:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
  static constexpr int64_t kMicros = 1'000'000;

  static Demand DemandFor(const Life& life) {
    Demand demand;
    Demand::Role& role = *demand.add_roles();
    role.set_name("Worker");
    role.set_replicas(life.ask.replicas);
    role.set_resources(absl::StrCat(kGpu, "=", life.ask.gpus, ",", life.ask.resources));
    *role.mutable_placement() = life.ask.placement;
    if (life.ask.preemptible) demand.set_preemptible(*life.ask.preemptible);
    demand.set_deadline_seconds(life.ask.deadline);
    demand.set_names_outside_queue(life.ask.names_outside_queue);
    demand.set_lacks_slot(life.last_start < 0);
    return demand;
  }

  void Enter(Life& life, QueueEntry::State state, int64_t ends) {
    life.ends = ends;
    life.entry.set_state(state);
    life.entry.clear_claimed();
    life.entry.set_demand(DemandFor(life).SerializeAsString());
    if (state != QueueEntry::STOPPING) life.entry.set_since(now * kMicros + ++ticks_);
    const bool has_deadline = state == QueueEntry::ADMITTED && life.ask.deadline > 0;
    life.entry.set_due(has_deadline ? (now + life.ask.deadline) * kMicros : 0);
    state_->Apply(life.entry);
  }

  Decision Decide() {
    state_->Configure(settings_);
    TargetState& target = state_->targets().at("t");
    target.has_capacity = true;
    target.snapshot.capacity = capacity;
    for (const auto& node : nodes) target.snapshot.nodes.insert_or_assign(node.name(), Node(node));
    state_->CountSlots();
    return state_->DecideOn(target, absl::FromUnixSeconds(now));
  }

  // In the scheduler's order. Says whether there was anything to do.
  bool CarryOut(const Decision& decision, int most) {
    std::vector<std::pair<std::string, std::function<void(Life&)>>> writes;
    writes.reserve(decision.claims.size());
    for (const auto& [job, has_claim] : decision.claims) {
      writes.emplace_back(job->id, [this, value = has_claim](Life& life) {
        life.entry.set_claimed(value ? ++ticks_ : 0);
      });
    }
    for (const Decision::Preemption& one : decision.preemptions) {
      writes.emplace_back(one.victim->id, [this](Life& life) {
        ++life.preemptions;
        ++preemptions;
        Enter(life, QueueEntry::STOPPING, now + kGrace);
      });
    }
    for (const Decision::Admission& one : decision.admissions) {
      writes.emplace_back(one.job->id, [this, one](Life& life) {
        life.last_start = now;
        life.entry.set_borrowed(one.borrowed);
        life.entry.set_backfilled(one.passing == Passing::kAsPreemptible);
        life.entry.set_is_placed(places);
        Enter(life, QueueEntry::ADMITTED, now + life.ask.seconds);
      });
    }
    for (const auto& [job, borrows] : decision.borrowing) {
      writes.emplace_back(job->id,
                          [value = borrows](Life& life) { life.entry.set_borrowed(value); });
    }
    for (const auto& [id, write] : writes) {
      if (most-- == 0) break;
      write(lives.at(id));
      state_->Apply(lives.at(id).entry);
    }
    return !writes.empty();
  }

  const NamespaceLimits limits_;
  std::vector<QueueSettings> settings_;
  std::unique_ptr<QueueState> state_;
  uint64_t arrivals_ = 0;
  int64_t ticks_ = 0;
};

}  // namespace slipway::experiment
