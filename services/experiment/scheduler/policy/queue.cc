#include "services/experiment/scheduler/policy/queue.h"

#include <boost/multi_index/identity.hpp>
#include <boost/multi_index/ranked_index.hpp>
#include <boost/multi_index_container.hpp>
#include <utility>

namespace slipway::experiment {

struct Queue::Ranking
    : boost::multi_index_container<const Job*,
                                   boost::multi_index::indexed_by<boost::multi_index::ranked_unique<
                                       boost::multi_index::identity<const Job*>, InQueueOrder>>> {};

Queue::Queue(std::string target, std::string name_space) : waiting_(std::make_unique<Ranking>()) {
  settings_.set_target(std::move(target));
  settings_.set_name_space(std::move(name_space));
}

Queue::~Queue() = default;

void Queue::Configure(QueueSettings settings) {
  settings.set_target(target());
  settings.set_name_space(name_space());
  settings_ = std::move(settings);
  guaranteed_ = Amounts::Of(settings_.guaranteed());
  limit_ = Amounts::Of(settings_.limit());
}

bool Queue::is_configured() const {
  return !guaranteed_.empty() || !limit_.empty() || settings_.has_weight() ||
         settings_.has_max_priority() || settings_.paused();
}

void Queue::Add(Job& job) {
  job.queue = this;
  ++jobs_;
  if (job.holds()) holders_.insert(&job);
  if (!job.is_queued()) return;
  if (job.has_claim()) claimants_.insert(&job);
  // Most come last.
  waiting_->insert(waiting_->end(), &job);
  Jobs& line = lines_[job.shape.get()];
  if (line.empty() || InQueueOrder()(&job, *line.begin())) {
    if (!line.empty()) heads_.erase(*line.begin());
    heads_.insert(&job);
  }
  line.insert(line.end(), &job);
}

void Queue::Remove(const Job& job) {
  --jobs_;
  holders_.erase(&job);
  if (!job.is_queued()) return;
  claimants_.erase(&job);
  waiting_->erase(&job);
  Jobs& line = lines_.at(job.shape.get());
  line.erase(&job);
  if (heads_.erase(&job) > 0 && !line.empty()) heads_.insert(*line.begin());
  if (line.empty()) lines_.erase(job.shape.get());
}

int64_t Queue::CountWaiting() const { return static_cast<int64_t>(waiting_->size()); }

int64_t Queue::CountBefore(const Job& job) const {
  return static_cast<int64_t>(waiting_->lower_bound_rank(&job));
}

std::vector<const Job*> Queue::FirstWaiting(int64_t count) const {
  return {waiting_->begin(), waiting_->nth(std::min(count, CountWaiting()))};
}

Amounts Queue::SumWaiting() const {
  Amounts sum;
  for (const auto& [shape, line] : lines_) sum.Add(shape->total, static_cast<double>(line.size()));
  return sum;
}

}  // namespace slipway::experiment
