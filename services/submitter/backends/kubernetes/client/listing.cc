#include "services/submitter/backends/kubernetes/client/listing.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace slipway::submitter::kubernetes {
namespace {

// Parsed, a page of pods takes about ten times its size in memory.
constexpr char kPageSize[] = "200";

struct Listing : std::enable_shared_from_this<Listing> {
  explicit Listing(ApiClient& client) : client(client) {}

  void Fetch(const std::string& page) {
    ApiRequest request{.path = collection.path, .query = collection.selectors};
    request.query["limit"] = kPageSize;
    if (!page.empty()) request.query["continue"] = page;
    call = client.Call(std::move(request), [this](const ApiResponse& response) {
      shared_from_this()->OnPage(response);
    });
  }

  void OnPage(const ApiResponse& response) {
    const Json list = ParseJson(response.body);
    const std::string& version = Text(list, {"metadata", "resourceVersion"});
    if (response.ok() && version.empty()) {
      on_done({.message = "the answer from " + collection.path + " is not a list"}, "");
      return;
    }
    for (const Json& object : Field(list, {"items"})) on_object(object);
    if (const std::string& page = Text(list, {"metadata", "continue"}); !page.empty()) {
      Fetch(page);
    } else {
      on_done(response, version);
    }
  }

  ApiClient& client;
  Collection collection;
  std::function<void(const Json&)> on_object;
  std::function<void(const ApiResponse&, const std::string&)> on_done;
  OperationHandle call;
};

}  // namespace

OperationHandle List(
    ApiClient& client, Collection collection, std::function<void(const Json& object)> on_object,
    std::function<void(const ApiResponse& response, const std::string& version)> on_done) {
  auto listing = std::make_shared<Listing>(client);
  listing->collection = std::move(collection);
  listing->on_object = std::move(on_object);
  listing->on_done = std::move(on_done);
  listing->Fetch("");
  return listing;
}

}  // namespace slipway::submitter::kubernetes
