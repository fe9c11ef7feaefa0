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
  // The names that one flag allows.
  struct AllowList {
    // Adds a violation of `field` unless `name` is empty, or allowed in that namespace.
    void Check(const std::string& field, const std::string& space, const std::string& name,
               Violations& violations) const;

    const char* flag = "";
    std::set<std::string> names;
  };

  void CheckOptions(const v1::KubernetesOptions& options, const std::string& field,
                    const std::string& space, Violations& violations) const;

  std::set<std::string> namespaces_;
  AllowList service_accounts_;
  AllowList priority_classes_;
  AllowList volumes_;
};

// What keeps a job off every cluster.
Violations CheckForCluster(const Job& job);

}  // namespace slipway::submitter::kubernetes
