#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/cluster.h"
#include "services/submitter/backends/kubernetes/memo.h"
#include "services/submitter/backends/kubernetes/preflight.h"

namespace slipway::submitter::kubernetes {

// Why the API server refuses to create an object of this kind, for people.
std::string ExplainRefusal(const Resource& kind, const ApiResponse& response);

// Creates, checks and deletes the objects of one attempt, one request at a time. An object whose
// UID is known is never created again, and none is created before the preflight has passed.
class AttemptObjects {
 public:
  enum class Goal { kCreate, kHold, kRemove };

  // With `resumed`, any of them may exist. `on_change` asks for Advance to be called, later.
  AttemptObjects(const Cluster& cluster, const Job& job, const Memo& memo, bool resumed,
                 std::function<void()> on_change);

  // Takes the next step towards `goal`, unless one is under way.
  void Advance(Goal goal);

  // News from a watch.
  void Observe(const Resource& kind, const Json& live, bool deleted);
  // Whether it has one of this kind that has not been seen since `time`.
  bool UnseenSince(const Resource& kind, absl::Time time) const;
  // Has Advance ask the server whether they still exist.
  void Verify();

  // Whether it is known of each whether it exists.
  bool verified() const;
  bool any_created() const;
  bool removed() const;
  // Whether one was found that this process did not create, and whose pods it may have missed.
  // Reading it clears it.
  bool TakeAdopted();

  // REJECTED or LOST.
  const std::optional<Failure>& failure() const { return failure_; }
  // Why the last request failed, if it will be made again.
  const std::string& trouble() const { return trouble_; }
  // What their controllers say, and when that last claimed another end.
  WorkloadStatus status() const;
  absl::Time claimed_at() const { return claimed_at_; }
  const Resource& main_kind() const { return *objects_.back().ref.resource; }

  void AddTo(Memo& memo) const;

 private:
  struct Object {
    ObjectRef ref;
    Manifest manifest;
    int64_t generation = 0;
    bool unverified = false;
    bool edited = false;
    bool gone = false;
    absl::Time seen = absl::InfinitePast();
    WorkloadStatus status;
  };
  using Handler = void (AttemptObjects::*)(Object&, const ApiResponse&);

  void Render(const Memo& memo);
  void OnPreflight(const Preflight::Result& result);
  void Send(Object& object, ApiRequest request, Handler handler);
  void Create(Object& object);
  void OnCreated(Object& object, const ApiResponse& response);
  void OnFetched(Object& object, const ApiResponse& response);
  void OnReplaced(Object& object, const ApiResponse& response);
  void OnDeleted(Object& object, const ApiResponse& response);
  void Update(Object& object, const Json& live);
  void Lose(Object& object);
  void RetryLater(std::string trouble);

  const Cluster& cluster_;
  const Job& job_;
  const std::function<void()> on_change_;
  const bool resumed_;
  PodSettings settings_;
  std::unique_ptr<Preflight> preflight_;
  bool cleared_;
  std::vector<Object> objects_;
  std::optional<Failure> failure_;
  std::string trouble_;
  absl::Time claimed_at_ = absl::InfinitePast();
  bool adopted_ = false;
  int refusals_ = 0;

  OperationHandle call_;
  // What `call_` goes on with.
  Handler handler_ = nullptr;
  OperationHandle pause_;
  Backoff backoff_{kApiBackoff};
};

}  // namespace slipway::submitter::kubernetes
