#include "services/experiment/scheduler/policy/decide.h"

#include <algorithm>
#include <queue>

#include "absl/strings/match.h"
#include "services/experiment/scheduler/policy/cursor.h"
#include "services/experiment/scheduler/policy/preemption_rules.h"
#include "services/experiment/scheduler/policy/reservations.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMostAdmissions = 256;
// In each queue.
constexpr int kMostBlockedLines = 256;
// Jobs that no node could take, and that are with the cluster all the same.
constexpr int kMostWithoutNodes = 100;
// Replicas that an autoscaler is shown, besides those of each line's first job.
constexpr double kMostWantedReplicas = 200;

// GPUs and the like.
Amounts DevicesIn(const Amounts& amounts) {
  Amounts devices;
  for (const auto& [name, amount] : amounts) {
    if (absl::StrContains(name, '/')) devices.Add(name, amount);
  }
  return devices;
}

// Whether it cannot start for want of a kind of node, and would hold no device meanwhile.
bool HasNoNodes(const Need& need) {
  const auto is_homeless = [](const Need::Part& part) { return part.nodes.empty(); };
  const auto holds_no_device = [&](const Need::Part& part) {
    return is_homeless(part) || DevicesIn(part.each).empty();
  };
  return std::ranges::any_of(need.parts, is_homeless) &&
         std::ranges::all_of(need.parts, holds_no_device);
}

// One decision, while it is made.
class Round {
 public:
  Round(const Snapshot& snapshot, absl::Time now)
      : snapshot_(snapshot),
        now_(now),
        is_shared_(snapshot.is_shared()),
        occupancy_(snapshot, now),
        shares_(snapshot, occupancy_.capacity(), occupancy_.holders()),
        reservations_(occupancy_.holders(), now),
        free_(occupancy_.free()),
        unreserved_(free_),
        soon_(free_) {}

  Decision Run() && {
    SurveyHolders();
    if (!snapshot_.is_closed) {
      const std::vector<const Job*> borrowing = HonourGuaranteedClaims();
      if (!shares_.guaranteed().empty()) Walk(Pass::kGuarantees);
      for (const Job* job : borrowing) HonourClaim(*job);
      for (const Job* job : first_to_reserve_) {
        const Need& need = occupancy_.NeedOf(*job->shape);
        const Amounts lacking = unreserved_.Lacking(need);
        if (!reservations_.Cover(need, lacking)) Reserve(*job, need, lacking);
      }
      Walk(Pass::kRest);
    }
    return std::move(decision_);
  }

 private:
  enum class Pass { kGuarantees, kRest };
  // Whether the next job of the same line is worth a look.
  enum class Outcome { kServed, kBlocked };

  void SurveyHolders() {
    TargetFindings& findings = decision_.findings;
    findings.capacity = occupancy_.capacity();
    findings.outside = occupancy_.outside();
    findings.guaranteed = shares_.guaranteed();
    decision_.expiry = occupancy_.expiry();
    for (const auto& [name_space, account] : shares_.accounts()) {
      if (!account.held.empty()) findings.held[name_space] = account.held;
    }
    for (const Holder& holder : occupancy_.holders()) {
      const Job& job = *holder.job;
      if (holder.is_stopping) soon_.Give(holder.layout);
      if (holder.borrows) findings.borrowed[job.queue->name_space()].Add(job.shape->total);
      if (job.state == QueueEntry::ADMITTED && holder.borrows != job.borrowed) {
        decision_.borrowing.emplace_back(&job, holder.borrows);
      }
      if (!job.is_placed && HasNoNodes(occupancy_.NeedOf(*job.shape))) CountWithoutNodes(job);
    }
  }

  // Oldest claim first. Returns the other claimants, which come after the guarantees.
  std::vector<const Job*> HonourGuaranteedClaims() {
    std::vector<const Job*> claimants;
    for (const auto& [name_space, queue] : snapshot_.queues) {
      claimants.insert(claimants.end(), queue.claimants().begin(), queue.claimants().end());
    }
    std::ranges::stable_sort(claimants, {}, &Job::claimed);
    std::vector<const Job*> rest;
    for (const Job* job : claimants) {
      if (shares_.IsWithinGuarantee(*job)) {
        HonourClaim(*job);
      } else {
        rest.push_back(job);
        // Or its victims could take its room back, as their queue's guarantee.
        shares_.AccountOf(*job).share.kept.Add(job->shape->total);
      }
    }
    return rest;
  }

  // A job for which others were preempted goes first, for as long as that will make it fit.
  void HonourClaim(const Job& job) {
    Account& account = shares_.AccountOf(job);
    const Need& need = occupancy_.NeedOf(*job.shape);
    const std::optional<Layout> later = soon_.Fit(need);
    if (!later || account.queue->settings().paused() || LacksSlot(job) ||
        !account.limit.Exceeding(job.shape->total, account.staying).empty() ||
        !ExceedingFirmShare(job).empty()) {
      decision_.claims.emplace_back(&job, false);
    } else if (const auto layout = free_.Fit(need); layout && ExceedingLimit(job).empty()) {
      Admit(job, *layout);
    } else {
      Take(job, *later);
    }
  }

  // Always takes the next job of the queue that ranks first.
  void Walk(Pass pass) {
    using Rank = std::tuple<double, int64_t, uint64_t, size_t>;
    std::vector<Cursor> cursors;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ranks;
    const auto enter = [&](size_t index) {
      const Job* job = cursors[index].job();
      if (job == nullptr) return;
      if (cursors[index].lines_skipped() == kMostBlockedLines) {
        decision_.findings.cut_short.insert(job->queue->name_space());
      } else if (is_shared_) {
        ranks.emplace(shares_.DominantShare(shares_.AccountOf(*job)), 0, job->arrival, index);
      } else {
        ranks.emplace(0, -int64_t{job->priority}, job->arrival, index);
      }
    };
    for (const auto& [name_space, queue] : snapshot_.queues) {
      if (queue.settings().paused() || (pass == Pass::kGuarantees && queue.guaranteed().empty())) {
        continue;
      }
      cursors.emplace_back(queue);
      enter(cursors.size() - 1);
    }
    while (!ranks.empty() && decision_.admissions.size() < kMostAdmissions) {
      const size_t index = std::get<3>(ranks.top());
      ranks.pop();
      Cursor& cursor = cursors[index];
      Visit(*cursor.job(), pass) == Outcome::kServed ? cursor.Next() : cursor.SkipLine();
      enter(index);
    }
  }

  Outcome Visit(const Job& job, Pass pass) {
    if (served_.contains(&job)) return Outcome::kServed;
    if (decision_.findings.obstacles.contains({job.queue->name_space(), job.shape})) {
      return Outcome::kBlocked;
    }
    if (pass == Pass::kRest) return Consider(job, pass);
    Account& account = shares_.AccountOf(job);
    if (held_up_.contains(&account)) return Outcome::kBlocked;
    if (shares_.IsWithinGuarantee(job)) return Consider(job, pass);
    account.share.KeepFor(job.shape->total, account.staying);
    if (WaitsOnlyForItsOwnQueue(job)) held_up_.insert(&account);
    return Outcome::kBlocked;
  }

  // Then its queue's later jobs must not use the guarantee to pass it.
  bool WaitsOnlyForItsOwnQueue(const Job& job) {
    const Account& account = shares_.AccountOf(job);
    const Amounts& total = job.shape->total;
    if (!total.HasAnyOf(shares_.guaranteed()) || occupancy_.IsOutside(*job.shape) ||
        LacksSlot(job) || job.shape->is_firm() ||
        !Exceeding(total, {}, account.limit.bound).empty()) {
      return false;
    }
    Room room = soon_;
    for (const Holder& holder : account.holders) {
      if (!holder.is_stopping) room.Give(holder.layout);
    }
    return room.Fit(occupancy_.NeedOf(*job.shape)).has_value();
  }

  Outcome Consider(const Job& job, Pass pass) {
    const Shape& shape = *job.shape;
    Account& account = shares_.AccountOf(job);
    if (LacksSlot(job)) return Block(job, {v1::WAIT_REASON_MAX_RUNNING});
    if (occupancy_.IsOutside(shape)) return Admit(job, {});
    if (const Amounts over = ExceedingFirmShare(job); !over.empty()) {
      return BlockAt(account.firm_share, account.firm, job, {v1::WAIT_REASON_WOULD_BORROW, over});
    }
    const Need& need = occupancy_.NeedOf(shape);
    const bool can_fit = occupancy_.bare().Fit(need).has_value();
    const NodeSet closed = reservations_.ClosedTo(need);
    if (const Amounts over = ExceedingLimit(job); !over.empty()) {
      if (can_fit && Preempt(job, closed, over, pass)) return Outcome::kServed;
      return BlockAt(account.limit, account.held, job, {v1::WAIT_REASON_LIMIT, over});
    }
    if (!can_fit) return ConsiderTooLarge(job, need);
    if (const auto layout = unreserved_.Fit(need, closed)) return Admit(job, *layout);
    if (const std::optional<Room> cleared = occupancy_.WithoutLowerPods(shape, unreserved_)) {
      if (const auto layout = cleared->Fit(need, closed)) return Admit(job, *layout);
    }
    if (const auto layout = free_.Fit(need); layout && !reservations_.IsAboutToStart(need)) {
      if (EndsInTime(shape, need)) return Admit(job, *layout, Passing::kByDeadline);
      if (shape.yields()) return Admit(job, *layout, Passing::kAsPreemptible);
    }
    const Amounts lacking = unreserved_.Lacking(need);
    if (Preempt(job, closed, lacking, pass)) return Outcome::kServed;
    Want(job, DescribeShortage(need, lacking));
    if (reservations_.Cover(need, lacking) || !IsWorthReserving(job, need, pass)) {
      return Outcome::kBlocked;
    }
    if (pass == Pass::kRest) {
      Reserve(job, need, lacking);
    } else {
      held_up_.insert(&account);
      first_to_reserve_.push_back(&job);
    }
    return Outcome::kBlocked;
  }

  // The cluster may know better, and its scheduler can say why not. So a job goes there if it would
  // hold no device, and no two groups could each get half of a new node.
  Outcome ConsiderTooLarge(const Job& job, const Need& need) {
    if (snapshot_.capacity.is_one_machine()) return Admit(job, {});
    const bool is_group = need.total[kReplicaCount] > 1;
    if (HasNoNodes(need) && without_nodes_ < kMostWithoutNodes &&
        !(is_group && need.total.HasAnyOf(devices_without_nodes_))) {
      CountWithoutNodes(job);
      return Admit(job, {});
    }
    const Amounts lacking = occupancy_.bare().Lacking(need);
    return Want(job, {.reason = v1::WAIT_REASON_TOO_LARGE,
                      .needed = lacking,
                      .total = occupancy_.bare().FreeFor(need).Select(lacking)});
  }

  void CountWithoutNodes(const Job& job) {
    ++without_nodes_;
    const Amounts& total = job.shape->total;
    if (total[kReplicaCount] > 1) devices_without_nodes_.Add(DevicesIn(total));
  }

  bool LacksSlot(const Job& job) {
    return job.shape->demand.lacks_slot() && shares_.AccountOf(job).free_slots <= 0;
  }

  Amounts ExceedingLimit(const Job& job) {
    const Account& account = shares_.AccountOf(job);
    const Amounts over = account.limit.Exceeding(job.shape->total, account.held);
    return over.empty() ? account.limit.Exceeding(job.shape->total, account.staying) : over;
  }

  Amounts ExceedingFirmShare(const Job& job) {
    if (!job.shape->is_firm()) return {};
    Account& account = shares_.AccountOf(job);
    return shares_.FirmAllowance(account).Exceeding(job.shape->total, account.firm);
  }

  bool EndsInTime(const Shape& shape, const Need& need) {
    if (shape.run_limit() == absl::InfiniteDuration()) return false;
    const absl::Time start = reservations_.EarliestStart(need);
    return start != absl::InfiniteFuture() && now_ + shape.run_limit() <= start;
  }

  // Room that is kept stands idle, so none is kept for a job that would still not fit.
  bool IsWorthReserving(const Job& job, const Need& need, Pass pass) {
    Room room = occupancy_.reachable();
    for (const Holder& holder : occupancy_.holders()) {
      if (pass == Pass::kRest && holder.is_protected && holder.job->queue != job.queue) {
        room.Take(holder.layout);
      }
    }
    return room.Fit(need).has_value();
  }

  // Of the resources that the job does not lack, its part is set aside and the rest stays open.
  void Reserve(const Job& job, const Need& need, const Amounts& lacking) {
    reservations_.Add(need, lacking, soon_);
    // Or later jobs would use up the queue's limit and slots while it waits for room.
    Account& account = shares_.AccountOf(job);
    account.limit.kept.Add(job.shape->total);
    account.limit.kept.Add(job.shape->total.Select(lacking), -1);
    if (job.shape->demand.lacks_slot()) --account.free_slots;
    Layout aside = unreserved_.Force(need);
    for (Portion& portion : aside) portion.amounts.Add(portion.amounts.Select(lacking), -1);
    unreserved_.Take(aside);
    soon_.Take(aside);
  }

  // Whether the job now has a claim.
  bool Preempt(const Job& job, const NodeSet& closed, const Amounts& lacking, Pass pass) {
    const Need& need = occupancy_.NeedOf(*job.shape);
    if (!occupancy_.bare().Fit(need, closed)) return false;
    const auto victims =
        PreemptionRules(occupancy_.holders(), shares_, is_shared_)
            .FindVictims({job, need, soon_, closed, lacking, pass == Pass::kGuarantees});
    if (!victims) return false;
    for (const Candidate& victim : *victims) {
      victim.holder->is_stopping = true;
      soon_.Give(victim.holder->layout);
      shares_.AddStaying(*victim.holder->job, -1);
      decision_.preemptions.push_back({victim.holder->job, &job, victim.right});
    }
    Take(job, soon_.Fit(need, closed).value_or(Layout()));
    decision_.claims.emplace_back(&job, true);
    return true;
  }

  // For a job that is admitted, or has a claim. The latter takes what is free now too, so that it
  // waits for no victim but its own.
  void Take(const Job& job, const Layout& layout) {
    served_.insert(&job);
    Account& account = shares_.AccountOf(job);
    if (job.shape->demand.lacks_slot()) --account.free_slots;
    if (occupancy_.IsOutside(*job.shape)) return;
    if (job.shape->total.HasAnyOf(shares_.guaranteed())) MarkBorrowers(account, &job);
    shares_.AddStaying(job);
    for (Room* room : {&free_, &unreserved_, &soon_}) room->Take(layout);
  }

  Outcome Admit(const Job& job, const Layout& layout, Passing passing = Passing::kNone) {
    const Shape& shape = *job.shape;
    Account& account = shares_.AccountOf(job);
    const bool counts = !occupancy_.IsOutside(shape);
    const bool borrows = counts && !shape.is_firm() &&
                         !Exceeding(shape.total, account.staying, account.share.bound).empty();
    decision_.admissions.push_back({&job, borrows, passing});
    if (counts) account.held.Add(shape.total);
    Take(job, layout);
    return Outcome::kServed;
  }

  Obstacle DescribeShortage(const Need& need, const Amounts& lacking) const {
    Obstacle obstacle{v1::WAIT_REASON_RESOURCES, free_.Lacking(need)};
    if (obstacle.needed.empty()) {
      return {v1::WAIT_REASON_BEHIND, lacking.empty() ? reservations_.Contested(need) : lacking};
    }
    obstacle.free = free_.FreeFor(need).Select(obstacle.needed);
    obstacle.total = occupancy_.bare().FreeFor(need).Select(obstacle.needed);
    if (Exceeding(obstacle.needed, {}, obstacle.free).empty()) {
      obstacle.reason = v1::WAIT_REASON_SCATTERED;
    }
    return obstacle;
  }

  Outcome Block(const Job& job, Obstacle obstacle) {
    decision_.findings.obstacles[{job.queue->name_space(), job.shape}] = std::move(obstacle);
    return Outcome::kBlocked;
  }

  Outcome BlockAt(Allowance& allowance, const Amounts& used, const Job& job, Obstacle obstacle) {
    obstacle.free = allowance.Left(used).Select(obstacle.needed);
    obstacle.total = allowance.bound.Select(obstacle.needed);
    allowance.KeepFor(job.shape->total, used);
    return Block(job, std::move(obstacle));
  }

  // Blocks a job that only the target's size holds back.
  Outcome Want(const Job& job, Obstacle obstacle) {
    const Shape& shape = *job.shape;
    const Account& account = shares_.AccountOf(job);
    Amounts& used = wanted_by_queue_.try_emplace(&account, account.staying).first->second;
    const Queue::Jobs& line = job.queue->LineOf(job);
    int count = 0;
    for (auto next = line.find(&job); next != line.end(); ++next, ++count) {
      const bool is_enough = wanted_replicas_ >= kMostWantedReplicas ||
                             (shape.demand.lacks_slot() && count >= account.free_slots);
      if ((count > 0 && is_enough) || !Exceeding(shape.total, used, account.limit.bound).empty()) {
        break;
      }
      used.Add(shape.total);
      wanted_replicas_ += shape.total[kReplicaCount];
    }
    if (count > 0) decision_.findings.wanted.emplace_back(job.shape, count);
    return Block(job, std::move(obstacle));
  }

  const Snapshot& snapshot_;
  const absl::Time now_;
  const bool is_shared_;
  Occupancy occupancy_;
  Shares shares_;
  Reservations reservations_;
  // What no job holds or has a claim on.
  Room free_;
  // The same, less what is set aside for reservations.
  Room unreserved_;
  // The same, once the jobs that are stopping are gone.
  Room soon_;
  // Admitted, or with a claim.
  std::set<const Job*> served_;
  // Queues whose guarantee waits for one of their jobs.
  std::set<const Account*> held_up_;
  // Jobs within their guarantee that do not fit. Nothing is kept for them from other guarantees.
  std::vector<const Job*> first_to_reserve_;
  int without_nodes_ = 0;
  Amounts devices_without_nodes_;
  std::map<const Account*, Amounts> wanted_by_queue_;
  double wanted_replicas_ = 0;
  Decision decision_;
};

}  // namespace

Decision Decide(const Snapshot& snapshot, absl::Time now) { return Round(snapshot, now).Run(); }

}  // namespace slipway::experiment
