#pragma once

#include <string>

#include "gateway/rpc/calls.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway::gateway::submarine {

// The experiment service, on behalf of one caller.
struct ExperimentCalls {
  Call Make(const std::string& rpc, const google::protobuf::Message& request) const {
    const google::protobuf::ServiceDescriptor& service =
        *v1::GetExperimentRequest::descriptor()->file()->FindServiceByName("ExperimentService");
    return MakeCall(*service.FindMethodByName(rpc), request, options);
  }

  Services& services;
  CallOptions options;
};

}  // namespace slipway::gateway::submarine
