#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class Message;
}

namespace slipway {

// The audit line of one call. It takes only names from the messages, which may hold secrets.
class AuditEntry {
 public:
  // Nothing for a dry run. `rpc` must outlive the entry. A message may be null.
  static std::optional<AuditEntry> Of(absl::string_view rpc,
                                      const google::protobuf::Message* request);

  void NoteResponse(const google::protobuf::Message* response);

  void Write(const std::string& user, const absl::Status& outcome,
             const std::string& request_id) const;

 private:
  absl::string_view rpc_;
  std::string resource_;
  // What a new resource was made from.
  std::string source_;
  std::string name_space_;
};

}  // namespace slipway
