#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace slipway {

// The headers of W3C Trace Context, in HTTP and gRPC alike.
inline constexpr char kTraceparentHeader[] = "traceparent";
inline constexpr char kTracestateHeader[] = "tracestate";

// A caller's trace. Slipway passes it on, and makes no spans of its own.
struct TraceContext {
  // Empty if `parent` is malformed. A `state` that is unfit is dropped.
  static TraceContext From(absl::string_view parent, absl::string_view state);

  // Empty for no trace.
  absl::string_view trace_id() const { return absl::ClippedSubstr(parent, 3, 32); }

  std::string parent;
  std::string state;
};

}  // namespace slipway
