#pragma once

#include <any>
#include <functional>
#include <map>
#include <typeindex>
#include <utility>

#include "absl/status/statusor.h"

namespace slipway {

// Handlers that a service offers to the others in its process, by the type of their request. Even
// within a process an RPC costs two changes of thread, which is more than the work of these. A
// direct call has no deadline, access check or metric.
class DirectCalls {
 public:
  template <typename Request, typename Response>
  using Handler = std::function<absl::StatusOr<Response>(const Request&)>;

  // Only while the components are made.
  template <typename Request, typename Response>
  void Offer(Handler<Request, Response> handler) {
    handlers_[typeid(Request)] = std::move(handler);
  }

  // Null if no service offers it. Thread-safe once the components are made.
  template <typename Request, typename Response>
  const Handler<Request, Response>* Find() const {
    const auto found = handlers_.find(typeid(Request));
    if (found == handlers_.end()) return nullptr;
    return std::any_cast<Handler<Request, Response>>(&found->second);
  }

 private:
  std::map<std::type_index, std::any> handlers_;
};

}  // namespace slipway
