#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/cluster.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::submitter::kubernetes {

// A queued job has no pods, so an autoscaler would not know of it. This keeps a placeholder pod for
// each replica that is wanted. It lives on the loop's thread.
class Placeholders {
 public:
  Placeholders(const Cluster& cluster, std::string space)
      : cluster_(cluster), space_(std::move(space)) {}

  void Want(internal::v1::ShowDemandRequest demand);
  // Deletes them all, and then calls `on_done`.
  void Clear(std::function<void()> on_done);

 private:
  struct Existing {
    std::string uid;
    bool is_marked = false;
  };

  void SyncAfter(absl::Duration delay);
  void Sync();
  void ListExisting();
  // Makes the next request that is needed, if there is one.
  void Step();
  void Send(ApiRequest request, std::function<void(const ApiResponse&)> on_done);
  void Warn(const std::string& why);
  // Until the next pass.
  void GiveUp(const std::string& why);
  Collection Own() const;

  const Cluster& cluster_;
  const std::string space_;
  internal::v1::ShowDemandRequest demand_;
  // The demand has changed since the last pass began.
  bool is_stale_ = false;
  // By name. Replicas of one kind share a manifest.
  std::map<std::string, std::shared_ptr<const Json>> wanted_;
  std::map<std::string, Existing> existing_;
  bool has_warned_ = false;
  bool is_syncing_ = false;
  OperationHandle step_;
};

}  // namespace slipway::submitter::kubernetes
