#pragma once

#include <string>
#include <utility>

#include "absl/time/time.h"
#include "common/base/trace_context.h"

namespace slipway {

// What a call hands on to the calls that are made for it.
struct Trace {
  // That of the handler that runs on this thread. Empty outside one, and in its callbacks.
  static const Trace& Current() { return OfThread(); }

  std::string request_id;
  absl::Time deadline = absl::InfiniteFuture();
  TraceContext context;

 private:
  friend class TraceScope;

  static Trace& OfThread() {
    thread_local Trace trace;
    return trace;
  }
};

// Makes a trace the current one while it lives.
class TraceScope {
 public:
  explicit TraceScope(Trace trace) : outer_(std::exchange(Trace::OfThread(), std::move(trace))) {}
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope() { Trace::OfThread() = std::move(outer_); }

 private:
  Trace outer_;
};

}  // namespace slipway
