#include "common/rpc/link.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "common/base/request_id.h"
#include "common/rpc/call_rules.h"

namespace slipway {
namespace {

// Calls go in turn to every address of a name that takes connections. Those whose rule says so are
// tried again at the next, should a replica fail them.
std::string ServiceConfig() {
  std::vector<std::string> retried;
  for (const Rule& rule : CallRules()) {
    if (!rule.retried) continue;
    const std::pair<std::string, std::string> name = absl::StrSplit(rule.rpc, '/');
    retried.push_back(
        absl::Substitute(R"({"service": "$0", "method": "$1"})", name.first, name.second));
  }
  return absl::Substitute(R"json({
  "loadBalancingConfig": [{"round_robin": {}}],
  "methodConfig": [{
    "name": [$0],
    "retryPolicy": {
      "maxAttempts": 3,
      "initialBackoff": "0.01s",
      "maxBackoff": "0.05s",
      "backoffMultiplier": 2,
      "retryableStatusCodes": ["UNAVAILABLE"]}}]
})json",
                          absl::StrJoin(retried, ", "));
}

}  // namespace

std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                    const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetServiceConfigJSON(ServiceConfig());
  // A name is looked up again when a connection fails, by default at most every 30 s.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  // Servers take a ping every 5 s, and a channel that nobody reads is polled only as often.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 6000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 7000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Left to tune itself, the window lets a stream that nobody reads hold 10 MB and more.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 256 << 10);
  // A proxy set for the web would be handed the token, and cannot reach loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      address, credentials ? credentials : grpc::InsecureChannelCredentials(), arguments);
}

void Link::Authorize(grpc::ClientContext& context, const Trace& trace) const {
  context.AddMetadata("authorization", "Bearer " + token);
  context.AddMetadata(kHopHeader, "1");
  if (!trace.request_id.empty()) context.AddMetadata(kRequestIdHeader, trace.request_id);
  AddTraceContext(trace.context, context);
}

void AddTraceContext(const TraceContext& trace, grpc::ClientContext& context) {
  if (!trace.parent.empty()) context.AddMetadata(kTraceparentHeader, trace.parent);
  if (!trace.state.empty()) context.AddMetadata(kTracestateHeader, trace.state);
}

}  // namespace slipway
