#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gateway/http/types.h"

namespace slipway::gateway {

// What a call carries beside its message.
struct CallOptions {
  // Valid as gRPC metadata: gRPC aborts the process on any that is not.
  Fields metadata;
  // Default: the gateway's own for a unary call, and none for a stream.
  std::optional<absl::Duration> timeout;
};

struct Call {
  // The full name of the service whose server takes the call.
  std::string service;
  // Such as "/slipway.v1.ExperimentService/GetExperiment".
  std::string path;
  // Serialised.
  std::string request;
  CallOptions options;
};

struct Reply {
  absl::Status status;
  // Serialised. Nothing with an error, or at the end of a stream.
  std::optional<std::string> message;
  // The server's initial metadata, in the first reply.
  Fields metadata;
};

using OnReply = std::function<void(Reply)>;

// A call under way.
class OpenCall {
 public:
  virtual ~OpenCall() = default;

  // Asks for the next reply: the only one of a unary call, or the next of a stream. Ask for one at
  // a time, and for none after one with no message. A stream that is not read holds its server
  // back.
  virtual void Read(OnReply on_reply) = 0;

  // A pending read still gets its reply.
  virtual void Cancel() = 0;
};

// Slipway's services, as the gateway calls them: in the caller's name, never its own. For use on
// the server's loop only, where replies arrive too.
class Services {
 public:
  virtual ~Services() = default;

  virtual std::shared_ptr<OpenCall> Unary(Call call) = 0;

  // Past the limit on open streams, the first reply is RESOURCE_EXHAUSTED.
  virtual std::shared_ptr<OpenCall> Stream(Call call) = 0;
};

}  // namespace slipway::gateway
