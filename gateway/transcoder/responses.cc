#include "gateway/transcoder/responses.h"

#include <google/protobuf/arena.h>

#include "gateway/json/printer.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/calls.h"

namespace slipway::gateway {

Response StatusResponse(const Refusal& refusal) {
  Response response = MakeResponse(refusal.http_status, kJson);
  AppendJson(refusal.status, response.body);
  response.body += '\n';
  return response;
}

Response StatusResponse(const absl::Status& status) {
  return StatusResponse({HttpStatusOf(status.code()), status});
}

Response ReplyResponse(const google::protobuf::Descriptor& type, const Reply& reply) {
  // Spares a typical message its hundred small allocations.
  alignas(8) char block[16 << 10];
  google::protobuf::Arena arena(block, sizeof block);
  google::protobuf::Message& message = *NewMessage(type, &arena);
  const absl::Status status = Unpack(reply, message);
  Response response = status.ok() ? MakeResponse(200, kJson) : StatusResponse(status);
  if (status.ok()) {
    response.body.reserve(4 * reply.message->size());
    AppendJson(message, Unpopulated::kWrite, response.body);
    response.body += '\n';
  }
  AddMetadataHeaders(reply.metadata, response);
  return response;
}

}  // namespace slipway::gateway
