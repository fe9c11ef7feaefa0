#pragma once

#include <functional>
#include <map>
#include <string>

#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {

// What to list or watch.
struct Collection {
  std::string path;
  // The query's labelSelector and fieldSelector.
  std::map<std::string, std::string> selectors;
};

// Reads a collection once, page by page. `on_done` gets the last answer and the list's version,
// which is empty if the list is not whole. Only `on_done` may drop the handle.
[[nodiscard]] OperationHandle List(
    ApiClient& client, Collection collection, std::function<void(const Json& object)> on_object,
    std::function<void(const ApiResponse& response, const std::string& version)> on_done);

}  // namespace slipway::submitter::kubernetes
