#pragma once

#include "services/experiment/scheduler/policy/queue.h"

namespace slipway::experiment {

// Walks the waiting jobs of a queue in their order, and can leave out the rest of a line.
class Cursor {
 public:
  explicit Cursor(const Queue& queue) : queue_(&queue), head_(queue.heads().begin()) {}

  // Null at the end.
  const Job* job() const {
    const Job* head = head_ == queue_->heads().end() ? nullptr : *head_;
    if (followers_.empty()) return head;
    return head != nullptr && InQueueOrder()(head, *followers_.begin()) ? head
                                                                        : *followers_.begin();
  }

  void Next() {
    const Job* done = Pop();
    const Queue::Jobs& line = queue_->LineOf(*done);
    if (const auto next = line.upper_bound(done); next != line.end()) followers_.insert(*next);
  }

  void SkipLine() {
    Pop();
    ++lines_skipped_;
  }

  int lines_skipped() const { return lines_skipped_; }

 private:
  const Job* Pop() {
    const Job* done = job();
    if (followers_.erase(done) == 0) ++head_;
    return done;
  }

  const Queue* queue_;
  Queue::Jobs::const_iterator head_;
  // The next job of each line whose head has been passed.
  Queue::Jobs followers_;
  int lines_skipped_ = 0;
};

}  // namespace slipway::experiment
