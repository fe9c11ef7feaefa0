#pragma once

#include "absl/time/time.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// What the attempts of one backend share. Like them, it is used on the loop's thread only.
struct Cluster {
  ApiClient& client;
  const Workloads& workloads;
  const PodSettings& settings;
  ReportSink& sink;
  const LogStore& logs;
  // Zero for never.
  absl::Duration gang_timeout;
};

}  // namespace slipway::submitter::kubernetes
