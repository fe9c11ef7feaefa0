#include "services/experiment/targets/targets.h"

#include <google/protobuf/util/message_differencer.h>

#include <future>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/rpc/call.h"
#include "slipway/internal/v1/target_source_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kTargetTimeout = absl::Seconds(2);

}  // namespace

Targets::Targets(const TargetLinks& links, Catalog& catalog)
    : submitters_(std::make_unique<Submitters<internal::v1::TargetSourceService>>(links)),
      catalog_(catalog) {
  for (const auto& [name, link] : links) names_.push_back(name);
}

Targets::~Targets() = default;

absl::StatusOr<v1::ListTargetsResponse> Targets::List(const Caller& /*caller*/,
                                                      const v1::ListTargetsRequest& /*request*/) {
  // Side by side, so that the waits for several silent submitters do not add up.
  std::vector<std::future<absl::StatusOr<v1::Target>>> answers;
  answers.reserve(names_.size());
  for (const std::string& name : names_) {
    answers.push_back(std::async(std::launch::async, [this, name, trace = Trace::Current()] {
      const TraceScope scope(trace);
      return Describe(name);
    }));
  }
  v1::ListTargetsResponse response;
  for (auto& answer : answers) {
    ASSIGN_OR_RETURN(*response.add_targets(), answer.get());
  }
  return response;
}

absl::StatusOr<v1::Target> Targets::Describe(const std::string& name) {
  const Catalog::Key key = {"target", name};
  ASSIGN_OR_RETURN(const std::optional<std::string> stored, catalog_.Get(key));
  v1::Target known;
  if (stored && !known.ParseFromString(*stored)) known.Clear();
  known.set_name(name);

  ASSIGN_OR_RETURN(auto* const submitter, submitters_->Of(name));
  absl::StatusOr<v1::Target> fresh =
      Call(*submitter, &internal::v1::TargetSourceService::Stub::DescribeTarget,
           internal::v1::DescribeTargetRequest(), kTargetTimeout);
  if (!fresh.ok()) {
    known.set_outage(absl::StrCat("the submitter at ", submitter->link().address,
                                  " cannot be reached: ", Abridge(fresh.status().message(), 300)));
    return known;
  }
  fresh->set_name(name);
  if (!google::protobuf::util::MessageDifferencer::Equals(*fresh, known)) {
    const absl::Status kept = catalog_.Replace(key, stored, fresh->SerializeAsString()).status();
    if (!kept.ok()) log::Warning("a target's description was not stored", {{"error", kept}});
  }
  return fresh;
}

}  // namespace slipway::experiment
