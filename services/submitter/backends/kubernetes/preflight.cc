#include "services/submitter/backends/kubernetes/preflight.h"

#include <utility>

#include "absl/strings/match.h"
#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {

Preflight::Preflight(ApiClient& client, const Job& job, PodSettings settings,
                     std::function<void(Result)> on_done)
    : client_(client), job_(job), settings_(std::move(settings)), on_done_(std::move(on_done)) {
  Begin();
}

void Preflight::Begin() {
  pods_.clear();
  for (Json& spec : JobSpecs(job_, settings_)) {
    Json& pod = pods_.emplace_back(std::move(spec["template"]));
    pod.update({{"apiVersion", kPods.api_version}, {"kind", kPods.kind}});
    pod["metadata"]["name"] = AttemptName(job_.key());
  }
  next_ = 0;
  demand_ = {};
  result_ = {.adaptation = settings_.adaptation};
  TryPod();
}

void Preflight::TryPod() {
  ApiRequest request = CreateRequest({&kPods, job_.plan.spec().meta().namespace_()}, pods_[next_]);
  request.query["dryRun"] = "All";
  request.yields = true;
  step_ =
      client_.Call(std::move(request), [this](const ApiResponse& response) { OnPod(response); });
}

void Preflight::OnPod(const ApiResponse& response) {
  const std::string& words = response.message;
  if (response.transient()) {
    result_.trouble = words;
    return Finish();
  }
  if (!response.ok() && settings_.adaptation.Learn(words)) return Begin();
  if (absl::StrContains(words, "exceeded quota")) {
    result_.shortfall = words.substr(words.find("exceeded quota"));
  } else if (!response.ok() && response.code != http::kNotFound &&
             !absl::StrContains(words, "cannot create resource") &&
             !absl::StrContains(words, "status unknown for quota")) {
    result_.refusal = words;
  }
  // The answer has the defaults of a LimitRange.
  demand_.Add(response.ok() ? ParseJson(response.body) : pods_[next_],
              job_.group.roles[next_].replicas);
  if (++next_ < pods_.size()) return TryPod();
  if (job_.group.CountReplicas() == 1) return Finish();

  step_ = List(
      client_, {kResourceQuotas.Path(job_.plan.spec().meta().namespace_())},
      [this](const Json& quota) {
        if (std::string shortfall = demand_.Shortfall(quota); !shortfall.empty())
          result_.shortfall = std::move(shortfall);
      },
      [this](const ApiResponse& last, const std::string& /*version*/) {
        if (last.transient()) result_.trouble = last.message;
        Finish();
      });
}

void Preflight::Finish() {
  // Copies, since the call may destroy the originals.
  const std::function<void(Result)> on_done = on_done_;
  on_done(Result(result_));
}

}  // namespace slipway::submitter::kubernetes
