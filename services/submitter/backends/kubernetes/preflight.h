#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/quota.h"
#include "services/submitter/backends/kubernetes/render/pod_template.h"

namespace slipway::submitter::kubernetes {

// Asks a namespace what it would make of a job's pods, before any exists: it sends one of each role
// as a dry run, and holds the whole group against the quotas. What the submitter may not ask, it
// goes without. It lives on the loop's thread.
class Preflight {
 public:
  struct Result {
    Adaptation adaptation;
    // The API server's words for a pod that it refuses even so.
    std::string refusal;
    // Why a quota has no room for the group.
    std::string shortfall;
    // Set if there is no verdict.
    std::string trouble;
  };

  // `job` must outlive it. `on_done` runs later, and may destroy it.
  Preflight(ApiClient& client, const Job& job, PodSettings settings,
            std::function<void(Result)> on_done);

 private:
  void Begin();
  void TryPod();
  void OnPod(const ApiResponse& response);
  void Finish();

  ApiClient& client_;
  const Job& job_;
  PodSettings settings_;
  const std::function<void(Result)> on_done_;

  // One for each role, and the next to try.
  std::vector<Json> pods_;
  size_t next_ = 0;
  QuotaDemand demand_;
  Result result_;
  OperationHandle step_;
};

}  // namespace slipway::submitter::kubernetes
