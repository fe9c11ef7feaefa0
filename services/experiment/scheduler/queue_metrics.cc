#include "services/experiment/scheduler/queue_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <algorithm>

#include "common/spec/resources.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMostLabelledNamespaces = 100;
constexpr size_t kMostLabelledResources = 16;

prometheus::Family<prometheus::Gauge>& AddGauges(prometheus::Registry& registry, const char* name,
                                                 const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

// The usual ones, and those that the admin or the target names.
std::set<std::string> ResourcesToShow(const TargetFindings& findings) {
  std::set<std::string> names = {kCpu, kMemory, kGpu, kReplicaCount};
  for (const Amounts* amounts : {&findings.guaranteed, &findings.capacity}) {
    for (const auto& [name, amount] : *amounts) {
      if (amount > 0 && names.size() < kMostLabelledResources) names.insert(name);
    }
  }
  return names;
}

}  // namespace

QueueMetrics::QueueMetrics(prometheus::Registry& registry)
    : capacity_(AddGauges(registry, "slipway_target_capacity",
                          "What a target has, in CPUs, bytes, devices or replicas.")),
      held_(AddGauges(registry, "slipway_queue_held", "What a queue's admitted jobs request.")),
      waiting_(
          AddGauges(registry, "slipway_queue_waiting", "What a queue's waiting jobs request.")),
      guaranteed_(AddGauges(registry, "slipway_queue_guaranteed", "A queue's guaranteed share.")),
      waiting_jobs_(AddGauges(registry, "slipway_queue_waiting_experiments",
                              "How many experiments wait in a queue.")),
      first_wait_(AddGauges(registry, "slipway_queue_first_wait_seconds",
                            "How long the first job of a queue that is not paused has waited.")),
      queue_time_(prometheus::BuildHistogram()
                      .Name("slipway_queue_seconds")
                      .Help("How long attempts waited to be admitted.")
                      .Register(registry)),
      preemptions_(prometheus::BuildCounter()
                       .Name("slipway_queue_preemptions_total")
                       .Help("Attempts that were stopped for another job, by their own queue.")
                       .Register(registry)),
      decision_time_(prometheus::BuildHistogram()
                         .Name("slipway_scheduler_decision_seconds")
                         .Help("How long the scheduler took to decide, on all targets together.")
                         .Register(registry)
                         .Add({}, prometheus::Histogram::BucketBoundaries{
                                      0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.03, 0.1, 1})) {}

// The label is not called "namespace", which Prometheus gives the namespace of the server's pod.
QueueMetrics::Labels QueueMetrics::LabelsOf(const Queue& queue) {
  const std::string& name = queue.name_space();
  if (named_.size() < kMostLabelledNamespaces || queue.is_configured()) named_.insert(name);
  return {{"queue", named_.contains(name) ? name : "_other"}, {"target", queue.target()}};
}

void QueueMetrics::AddTarget(const std::string& name, const TargetState& target, absl::Time now,
                             Values& values) {
  const std::set<std::string> resources = ResourcesToShow(target.findings);
  const auto add = [&](Gauges& gauges, Labels labels, const Amounts& amounts) {
    for (const std::string& resource : resources) {
      labels["resource"] = resource;
      values[{&gauges, labels}] += InWholeUnits(resource, amounts[resource]);
    }
  };
  add(capacity_, {{"target", name}}, target.findings.capacity);
  for (const auto& [name_space, queue] : target.snapshot.queues) {
    const Labels labels = LabelsOf(queue);
    const auto held = target.findings.held.find(name_space);
    add(held_, labels, held == target.findings.held.end() ? Amounts() : held->second);
    add(waiting_, labels, queue.SumWaiting());
    add(guaranteed_, labels, queue.guaranteed());
    values[{&waiting_jobs_, labels}] += static_cast<double>(queue.CountWaiting());
    double& longest = values[{&first_wait_, labels}];
    if (queue.heads().empty() || queue.settings().paused() || target.settings.paused()) continue;
    longest = std::max(longest, absl::ToDoubleSeconds(now - (*queue.heads().begin())->since));
  }
}

void QueueMetrics::Show(const QueueState* state, absl::Time now) {
  Values values;
  if (state != nullptr) {
    for (const auto& [name, target] : state->targets()) {
      if (target.exists) AddTarget(name, target, now, values);
    }
  }
  for (const auto& [key, value] : shown_) {
    if (!values.contains(key)) key.first->Remove(&key.first->Add(key.second));
  }
  for (const auto& [key, value] : values) key.first->Add(key.second).Set(value);
  shown_ = std::move(values);
}

prometheus::Histogram& QueueMetrics::QueueTimeOf(const Queue& queue) {
  return queue_time_.Add(LabelsOf(queue), prometheus::Histogram::BucketBoundaries{
                                              0.1, 1, 10, 60, 300, 900, 3600, 14400, 86400});
}

void QueueMetrics::CountAdmission(const Job& job, absl::Time now) {
  QueueTimeOf(*job.queue)
      .Observe(absl::ToDoubleSeconds(std::max(now - job.since, absl::ZeroDuration())));
}

void QueueMetrics::CountPreemption(const Job& victim) {
  preemptions_.Add(LabelsOf(*victim.queue)).Increment();
}

void QueueMetrics::CountDecision(absl::Duration took) {
  decision_time_.Observe(absl::ToDoubleSeconds(took));
}

}  // namespace slipway::experiment
