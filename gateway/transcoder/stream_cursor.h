#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gateway/transcoder/fields.h"

namespace slipway::gateway {

// Where a stream stands, as the id of a Server-Sent Event. An RPC can be resumed if it follows one
// of two conventions:
//
// - The request has a uint64 `after_X`, and each response a uint64 `X`. That number is the id.
// - The request has `repeated Position after`, and each response has every field of Position: the
//   last is the place reached, and the others say in which part of the stream. The id then holds
//   each part's latest position, and whatever else the response repeats of the request.
class StreamCursor {
 public:
  explicit StreamCursor(const google::protobuf::MethodDescriptor& rpc);

  bool resumable() const { return after_ != nullptr; }

  // Has `request` go on after the event that had `id`.
  absl::Status Resume(const std::string& id, google::protobuf::Message& request);

  // The id of the event that carries `response`. Empty for none, which leaves the client with the
  // last one: that happens once an id would be too long to send back in a header.
  std::string Advance(const google::protobuf::Message& response);

 private:
  void Note(const google::protobuf::Message& position);

  const google::protobuf::Descriptor& request_type_;
  const google::protobuf::FieldDescriptor* after_ = nullptr;
  // The response's field, under the first convention.
  const google::protobuf::FieldDescriptor* counter_ = nullptr;
  // Under the second: the request's fields that responses repeat, and the position of each part.
  std::vector<const google::protobuf::FieldDescriptor*> pinned_;
  std::map<std::string, std::unique_ptr<google::protobuf::Message>> positions_;
  bool outgrown_ = false;
};

}  // namespace slipway::gateway
