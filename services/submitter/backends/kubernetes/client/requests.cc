#include "services/submitter/backends/kubernetes/client/requests.h"

#include <nlohmann/json.hpp>

namespace slipway::submitter::kubernetes {
namespace {

std::string PathOf(const ObjectRef& object) {
  return object.resource->Path(object.space) + "/" + object.name;
}

ApiRequest Write(const char* method, std::string path, const Json& body) {
  return {.method = method,
          .path = std::move(path),
          .query = {{"fieldManager", "slipway"}, {"fieldValidation", "Strict"}},
          .body = Serialize(body)};
}

}  // namespace

ApiRequest GetRequest(const ObjectRef& object) { return {.path = PathOf(object)}; }

ApiRequest CreateRequest(const ObjectRef& object, const Json& manifest) {
  return Write("POST", object.resource->Path(object.space), manifest);
}

ApiRequest MergePatchRequest(const ObjectRef& object, Json patch) {
  patch["metadata"]["uid"] = object.uid;
  ApiRequest request = Write("PATCH", PathOf(object), patch);
  request.content_type = "application/strategic-merge-patch+json";
  return request;
}

ApiRequest ReplaceRequest(const ObjectRef& object, Json manifest) {
  manifest["metadata"]["uid"] = object.uid;
  ApiRequest request = Write("PATCH", PathOf(object), manifest);
  request.content_type = "application/apply-patch+yaml";
  request.query["force"] = "true";
  return request;
}

ApiRequest DeleteRequest(const ObjectRef& object) {
  const Json options = {{"apiVersion", "v1"},
                        {"kind", "DeleteOptions"},
                        {"propagationPolicy", "Background"},
                        {"preconditions", {{"uid", object.uid}}}};
  return {.method = "DELETE", .path = PathOf(object), .body = Serialize(options)};
}

}  // namespace slipway::submitter::kubernetes
