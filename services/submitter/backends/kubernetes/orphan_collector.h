#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/tracker.h"

namespace slipway::submitter::kubernetes {

// Deletes what carries an installation's label and belongs to no attempt. What a fault makes it
// miss waits for the next collection. It lives on the loop's thread.
class OrphanCollector {
 public:
  OrphanCollector(const Cluster& cluster, const Tracker& tracker)
      : cluster_(cluster), tracker_(tracker) {}

  // Takes the place of any collection that is under way.
  void Collect(const std::string& installation_id, std::set<std::string> experiment_ids);

 private:
  struct Orphan {
    ObjectRef ref;
    std::string attempt_name;
  };

  void Consider(const Resource& kind, const Json& object);
  void Continue();

  const Cluster& cluster_;
  const Tracker& tracker_;
  std::string installation_id_;
  std::set<std::string> experiment_ids_;
  std::deque<std::pair<const Resource*, std::string>> unlisted_;
  std::deque<Orphan> orphans_;
  OperationHandle step_;
};

}  // namespace slipway::submitter::kubernetes
