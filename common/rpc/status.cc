#include "common/rpc/status.h"

#include <string>

#include "absl/strings/cord.h"
#include "common/base/retry_hint.h"
#include "common/base/text.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"

namespace slipway {
namespace {

// The message is sent twice, once percent-encoded, beside up to 3.3 KB of details.
constexpr size_t kMaxStatusMessageBytes = 900;

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  google::rpc::Status proto;
  proto.set_code(status.raw_code());
  proto.set_message(Abridge(status.message(), kMaxStatusMessageBytes));
  WithRetryHint(status).ForEachPayload(
      [&proto](absl::string_view type_url, const absl::Cord& payload) {
        google::protobuf::Any& detail = *proto.add_details();
        detail.set_type_url(std::string(type_url));
        detail.set_value(std::string(payload));
      });
  return {static_cast<grpc::StatusCode>(status.code()), proto.message(),
          proto.details().empty() ? "" : proto.SerializeAsString()};
}

absl::Status WithRetryHint(absl::Status status) {
  constexpr char kType[] = "type.googleapis.com/google.rpc.RetryInfo";
  if (!absl::IsResourceExhausted(status) || status.GetPayload(kType)) return status;
  google::rpc::RetryInfo hint;
  hint.mutable_retry_delay()->set_seconds(kRetryAfterSeconds);
  status.SetPayload(kType, absl::Cord(hint.SerializeAsString()));
  return status;
}

absl::Status FromGrpc(const grpc::Status& status) {
  absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (google::rpc::Status proto; proto.ParseFromString(status.error_details())) {
    for (const google::protobuf::Any& detail : proto.details()) {
      result.SetPayload(detail.type_url(), absl::Cord(detail.value()));
    }
  }
  return result;
}

}  // namespace slipway
