#pragma once

#include <string>

#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/client/resource.h"

// The requests that Slipway makes of single objects. Every write is validated strictly, and every
// change to an object that exists names its UID, so that it never touches a namesake.
namespace slipway::submitter::kubernetes {

struct ObjectRef {
  const Resource* resource = nullptr;
  std::string space;
  std::string name;
  // Empty while it is not known.
  std::string uid;
};

ApiRequest GetRequest(const ObjectRef& object);
ApiRequest CreateRequest(const ObjectRef& object, const Json& manifest);
// A strategic merge patch, which only built-in kinds take.
ApiRequest MergePatchRequest(const ObjectRef& object, Json patch);
// A forced server-side apply. The UID makes it fail where it would create the object again.
ApiRequest ReplaceRequest(const ObjectRef& object, Json manifest);
// What the object owns is deleted after it.
ApiRequest DeleteRequest(const ObjectRef& object);

}  // namespace slipway::submitter::kubernetes
