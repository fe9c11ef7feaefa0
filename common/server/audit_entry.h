#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "common/rpc/trace.h"

namespace google::protobuf {
class Message;
}

namespace slipway {

// The audit line of one call, or those of a batch. It takes only names from the messages, which may
// hold secrets.
class AuditEntry {
 public:
  // Nothing for a dry run. `rpc` must outlive the entry. A message may be null.
  static std::optional<AuditEntry> Of(absl::string_view rpc,
                                      const google::protobuf::Message* request);

  void NoteResponse(const google::protobuf::Message* response);

  // For a request that comes after the call has arrived.
  void NoteRequest(const google::protobuf::Message& request) { resources_ = {ResourceOf(request)}; }

  void Write(const std::string& user, const absl::Status& outcome, const Trace& trace) const;

 private:
  struct Resource {
    std::string name;
    std::string name_space;
  };

  static Resource ResourceOf(const google::protobuf::Message& message);

  absl::string_view rpc_;
  // A line for each.
  std::vector<Resource> resources_{1};
  // What a new resource was made from.
  std::string source_;
};

}  // namespace slipway
