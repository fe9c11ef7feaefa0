#pragma once

#include <google/protobuf/descriptor.h>

#include <memory>

#include "gateway/http/types.h"
#include "gateway/rpc/calls.h"

namespace slipway::gateway {

// Whether the RPC streams google.api.HttpBody, whose pieces are the response's body as they are.
bool IsDownload(const google::protobuf::MethodDescriptor& rpc);

// A failure after the first piece breaks the connection, so that a part is not taken for the whole.
void RelayDownload(const std::shared_ptr<Exchange>& exchange, Services& services, Call call);

}  // namespace slipway::gateway
