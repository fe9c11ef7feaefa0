#include "services/experiment/api/queues.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "common/spec/violations.h"
#include "services/experiment/api/queue_request.h"
#include "services/experiment/lifecycle/wait_explanation.h"
#include "services/experiment/scheduler/views.h"

namespace slipway::experiment {
namespace {

// Over all queues of a response, which must fit a default stub.
constexpr int kMostJobsShown = 1000;

template <typename Request>
absl::StatusOr<int> JobLimitOf(const Request& request) {
  constexpr int kDefault = 10;
  if (request.job_limit() < 0) return BadRequest("jobLimit", "cannot be negative");
  return request.has_job_limit() ? std::min(request.job_limit(), kMostJobsShown) : kDefault;
}

absl::Status RequireServerAdmin(const Caller& caller, const char* what) {
  if (caller.IsServerAdmin()) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat("only an admin of every namespace may change ",
                                                  what, ", since it bears on all of them"));
}

}  // namespace

absl::StatusOr<std::string> Queues::FindTarget(const std::string& name, const char* field) const {
  if (name.empty()) return targets_.front();
  if (std::ranges::count(targets_, name) > 0) return name;
  return BadRequest(field, absl::StrCat("there is no target ", Quote(name), "; this server has ",
                                        absl::StrJoin(targets_, ", ")));
}

absl::StatusOr<v1::ListQueuesResponse> Queues::List(const Caller& caller,
                                                    const v1::ListQueuesRequest& request) {
  RETURN_IF_ERROR(caller.Confine(request.namespace_()).status());
  RETURN_IF_ERROR(FindTarget(request.target(), "target").status());
  ASSIGN_OR_RETURN(const int job_limit, JobLimitOf(request));
  const auto may_see = [&caller](const std::string& name) { return caller.MaySee(name); };
  const auto describe = [&](const QueueState& state) {
    v1::ListQueuesResponse response;
    std::vector<const Queue*> chosen;
    for (const auto& [name, target] : state.targets()) {
      if (!request.target().empty() && name != request.target()) continue;
      const size_t before = chosen.size();
      for (const auto& [name_space, queue] : target.snapshot.queues) {
        const bool is_asked = request.namespace_().empty() || request.namespace_() == name_space;
        if (is_asked && may_see(name_space) && (target.exists || queue.has_jobs())) {
          chosen.push_back(&queue);
        }
      }
      if (target.exists || chosen.size() > before)
        *response.add_targets() = DescribeLoad(name, target);
    }
    for (const Queue* queue : chosen) {
      const int limit = std::min(job_limit, kMostJobsShown / static_cast<int>(chosen.size()));
      *response.add_queues() = DescribeQueue(state, *queue, limit, may_see);
    }
    return response;
  };
  v1::ListQueuesResponse response = scheduler_.Read(describe, /*fresh=*/true);
  for (v1::Queue& queue : *response.mutable_queues()) RETURN_IF_ERROR(AddNames(queue));
  return response;
}

absl::StatusOr<v1::Queue> Queues::Get(const Caller& caller, const v1::GetQueueRequest& request) {
  RETURN_IF_ERROR(CheckQueueNamespace(request.namespace_()));
  v1::ListQueuesRequest list;
  list.set_namespace_(request.namespace_());
  ASSIGN_OR_RETURN(*list.mutable_target(), FindTarget(request.target(), "target"));
  if (request.has_job_limit()) list.set_job_limit(request.job_limit());
  ASSIGN_OR_RETURN(v1::ListQueuesResponse found, List(caller, list));
  if (!found.queues().empty()) return std::move(*found.mutable_queues(0));
  v1::Queue empty;
  empty.set_namespace_(list.namespace_());
  empty.set_target(list.target());
  return empty;
}

// Memory does not hold these, for the sake of long queues.
absl::Status Queues::AddNames(v1::Queue& queue) {
  constexpr size_t kMaxMessageBytes = 500;
  for (auto* jobs : {queue.mutable_running_jobs(), queue.mutable_waiting_jobs()}) {
    for (v1::QueuedJob& job : *jobs) {
      const absl::StatusOr<Record> record = store_.Get(job.id());
      if (absl::IsNotFound(record.status())) continue;
      RETURN_IF_ERROR(record.status());
      const v1::Experiment& experiment = record->experiment();
      job.set_name(experiment.spec().meta().name());
      job.set_owner(experiment.owner());
      job.set_message(job.has_wait()
                          ? ExplainQueueWait(job.wait(), queue.namespace_(), queue.target())
                          : experiment.status().message());
      if (record->deleted()) job.set_message("deleted; stopping the replicas");
      job.set_message(Abridge(job.message(), kMaxMessageBytes));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Queue> Queues::Update(const Caller& caller,
                                         const v1::UpdateQueueRequest& request) {
  RETURN_IF_ERROR(RequireServerAdmin(caller, "a queue"));
  RETURN_IF_ERROR(CheckQueueNamespace(request.namespace_()));
  v1::GetQueueRequest get;
  get.set_namespace_(request.namespace_());
  ASSIGN_OR_RETURN(*get.mutable_target(), FindTarget(request.target(), "target"));
  RETURN_IF_ERROR(store_.Configure(get.target(), get.namespace_(), [&](QueueSettings& settings) {
    return ApplyQueueRequest(request, settings);
  }));
  return Get(caller, get);
}

absl::Status Queues::ChangeTarget(const Caller& caller, const std::string& name,
                                  TargetChange change) {
  RETURN_IF_ERROR(RequireServerAdmin(caller, "a target"));
  if (name.empty()) return BadRequest("name", "is required");
  if (const auto found = FindTarget(name, "name"); !found.ok()) {
    return absl::NotFoundError(found.status().message());
  }
  return store_.Configure(name, "", [change](QueueSettings& settings) {
    if (change != TargetChange::kRetire) settings.set_paused(change == TargetChange::kPause);
    if (change != TargetChange::kPause) settings.set_retired(change == TargetChange::kRetire);
    return absl::OkStatus();
  });
}

void Queues::ShowState(v1::Target& target) {
  scheduler_.ReadSettings([&target](const QueueState& state) {
    const QueueSettings& settings = state.targets().at(target.name()).settings;
    target.set_paused(settings.paused());
    target.set_retired(settings.retired());
  });
}

absl::StatusOr<std::string> Queues::ChooseTarget(const std::string& name) {
  RETURN_IF_ERROR(FindTarget(name, "meta.target").status());
  std::vector<std::string> open = targets_;
  scheduler_.ReadSettings([&open](const QueueState& state) {
    std::erase_if(open,
                  [&](const auto& one) { return state.targets().at(one).settings.retired(); });
  });
  if (open.empty()) {
    return absl::FailedPreconditionError("meta.target: an admin has retired every target");
  }
  if (name.empty()) return open.front();
  if (std::ranges::count(open, name) > 0) return name;
  return absl::FailedPreconditionError(absl::StrCat(
      "meta.target: an admin has retired ", Quote(name), "; use ", absl::StrJoin(open, " or ")));
}

absl::Status Queues::CheckPriority(const Caller& caller, const std::string& target,
                                   const v1::Meta& meta) {
  if (meta.priority() <= 0 || caller.IsServerAdmin()) return absl::OkStatus();
  return scheduler_.ReadSettings([&](const QueueState& state) {
    const auto& queues = state.targets().at(target).snapshot.queues;
    const auto queue = queues.find(meta.namespace_());
    if (queue == queues.end()) return absl::OkStatus();
    const QueueSettings& settings = queue->second.settings();
    if (!settings.has_max_priority() || meta.priority() <= settings.max_priority()) {
      return absl::OkStatus();
    }
    return BadRequest("meta.priority",
                      absl::StrCat("is ", meta.priority(), ", and the queue of \"",
                                   meta.namespace_(), "\" allows at most ", settings.max_priority(),
                                   " (maxPriority); an admin of the server can give more"));
  });
}

std::optional<v1::QueueWait> Queues::Closure(const std::string& target,
                                             const std::string& name_space) {
  return scheduler_.ReadSettings(
      [&](const QueueState& state) { return ClosureOf(state.targets().at(target), name_space); });
}

bool Queues::IsUnreachable(const std::string& target) {
  return scheduler_.ReadSettings(
      [&](const QueueState& state) { return state.targets().at(target).outage == ""; });
}

void Queues::ShowWait(const Caller& caller, v1::Experiment& experiment) {
  v1::ExperimentStatus& status = *experiment.mutable_status();
  const int attempts = status.attempts_size();
  if (attempts == 0 || status.has_end_time()) return;
  const v1::Attempt& last = status.attempts(attempts - 1);
  if (last.has_admit_time() || last.has_start_time() || last.has_end_time()) return;
  scheduler_.Read([&](const QueueState& state) {
    const Job* job = state.Find(experiment.id());
    if (job == nullptr || !job->is_queued() || job->attempt != last.number()) return;
    auto wait = WaitOf(state, *job, [&](const std::string& name) { return caller.MaySee(name); });
    if (!wait) return;
    const bool was_preempted =
        attempts > 1 && !status.attempts(attempts - 2).preempted_for().empty();
    status.set_message(
        absl::StrCat(was_preempted ? status.attempts(attempts - 2).message() + "; " : "",
                     ExplainQueueWait(*wait, job->queue->name_space(), job->queue->target())));
    *status.mutable_wait() = *std::move(wait);
  });
}

}  // namespace slipway::experiment
