#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "common/rpc/trace.h"

namespace grpc {
class Channel;
class ChannelCredentials;
class ChannelInterface;
class ClientContext;
}  // namespace grpc

namespace slipway {

class DirectCalls;

inline constexpr int kMaxMessageBytes = 16 << 20;
// Room for a token that lists hundreds of groups.
inline constexpr int kMaxCallMetadataBytes = 48 << 10;

// Marks a call that one service makes to another.
inline constexpr char kHopHeader[] = "x-slipway-hop";

// A channel that comes back within a second of its server, and notices a dead connection. With no
// `credentials`, it has no TLS.
std::shared_ptr<grpc::Channel> Dial(
    const std::string& address,
    const std::shared_ptr<grpc::ChannelCredentials>& credentials = nullptr);

// The way from one service to another.
struct Link {
  // For messages.
  std::string address;
  // An in-process channel exists only once its server runs, which is after the services are made.
  std::shared_future<std::shared_ptr<grpc::ChannelInterface>> channel;
  std::string token;
  // Null unless the link leads to this process.
  const DirectCalls* direct_calls = nullptr;

  // Makes the call in the service's own name, as part of the request that `trace` is of, if any.
  void Authorize(grpc::ClientContext& context, const Trace& trace = {}) const;
};

void AddTraceContext(const TraceContext& trace, grpc::ClientContext& context);

// The stub of `Service` over a link. Thread-safe. Not for use before Component::Start, except in
// a handler.
template <typename Service>
class Peer {
 public:
  explicit Peer(Link link) : link_(std::move(link)) {}

  const Link& link() const { return link_; }

  typename Service::Stub* operator->() {
    std::call_once(connected_, [this] { stub_ = Service::NewStub(link_.channel.get()); });
    return stub_.get();
  }

 private:
  Link link_;
  std::once_flag connected_;
  std::unique_ptr<typename Service::Stub> stub_;
};

}  // namespace slipway
