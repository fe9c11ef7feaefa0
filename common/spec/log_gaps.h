#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "slipway/v1/logs.pb.h"

namespace slipway {

// For a response with `dropped_bytes`: what is missing before its lines, and why.
inline std::string DescribeGap(const v1::StreamLogsResponse& response) {
  const std::string bytes = absl::StrCat(response.dropped_bytes(), " bytes of the log");
  switch (response.drop_reason()) {
    case v1::DROP_REASON_NOT_STORED:
      return bytes + " were lost here, to a full or failing disk";
    case v1::DROP_REASON_DAMAGED:
      return bytes + " are damaged here";
    default:
      return absl::StrCat("the size cap has discarded ", bytes, " here");
  }
}

}  // namespace slipway
