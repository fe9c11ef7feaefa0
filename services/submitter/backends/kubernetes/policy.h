#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/options.h"

namespace slipway::submitter::kubernetes {

// What a target lets jobs use.
class Policy {
 public:
  static absl::StatusOr<Policy> Create(const Options& options,
                                       const std::string& default_namespace);

  Violations Check(const Job& job) const;

  // Just "" if all are allowed.
  const std::set<std::string>& namespaces() const { return namespaces_; }

 private:
  void CheckServiceAccount(const std::string& field, const std::string& space,
                           const std::string& name, Violations& violations) const;

  std::set<std::string> namespaces_;
  std::set<std::string> service_accounts_;
};

// What keeps a job off every cluster.
Violations CheckForCluster(const Job& job);

}  // namespace slipway::submitter::kubernetes
