#pragma once

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "tests/services/submitter/backends/kubernetes/fake_api_server.h"

namespace slipway::submitter::kubernetes {

// An API server that keeps objects and has no controllers: a test plays those. Thread-safe.
class FakeCluster {
 public:
  std::string url() const { return server_.url(); }

  // `kind` is as in a path, such as "jobs".
  void Put(const std::string& kind, const Json& object) {
    const std::lock_guard lock(mutex_);
    objects_[kind][Text(object, {"metadata", "name"})] = object;
  }
  void Remove(const std::string& kind, const std::string& name) {
    const std::lock_guard lock(mutex_);
    objects_[kind].erase(name);
  }
  // The next creates get these answers. After a 5xx the object exists all the same.
  void FailCreates(std::vector<FakeApiServer::Reply> replies) {
    const std::lock_guard lock(mutex_);
    failures_ = std::move(replies);
  }

  // Each change that it has carried out, such as "POST jobs x-a-1-worker".
  std::vector<std::string> Changes() {
    const std::lock_guard lock(mutex_);
    return changes_;
  }

 private:
  FakeApiServer::Reply Respond(const FakeApiServer::Request& request) {
    const std::lock_guard lock(mutex_);
    const std::string line = request.line.substr(0, request.line.find('?'));
    const std::string method = line.substr(0, line.find(' '));
    const std::string scope = "/namespaces/default/";
    // A client that drops a call may close its connection before it has asked.
    if (line.find(scope) == std::string::npos) return {.code = 400};
    const std::vector<std::string> path =
        absl::StrSplit(line.substr(line.find(scope) + scope.size()), '/');
    auto& objects = objects_[path[0]];
    if (request.line.find("dryRun") != std::string::npos)
      return {.code = 201, .body = request.body};
    if (method == "POST") return Create(path[0], ParseJson(request.body));
    if (path.size() == 1) {
      Json list = {{"metadata", {{"resourceVersion", "1"}}}, {"items", Json::array()}};
      for (const auto& [name, object] : objects) list["items"].push_back(object);
      return {.body = Serialize(list)};
    }
    if (!objects.contains(path[1])) return {.code = 404};
    if (path.back() == "log") return {.body = "2026-01-01T00:00:01.000000000Z last words\n"};
    const std::string body = Serialize(objects[path[1]]);
    if (method != "GET") changes_.push_back(absl::StrCat(method, " ", path[0], " ", path[1]));
    if (method == "DELETE") objects.erase(path[1]);
    return {.body = body};
  }

  FakeApiServer::Reply Create(const std::string& kind, Json object) {
    const std::string name = Text(object, {"metadata", "name"});
    if (objects_[kind].contains(name)) return {.code = 409};
    object["metadata"]["uid"] = absl::StrCat("uid-", changes_.size());
    FakeApiServer::Reply reply{.code = 201, .body = Serialize(object)};
    if (!failures_.empty()) {
      reply = failures_.front();
      failures_.erase(failures_.begin());
    }
    if (reply.code / 100 == 4) return reply;
    objects_[kind][name] = std::move(object);
    changes_.push_back(absl::StrCat("POST ", kind, " ", name));
    return reply;
  }

  std::mutex mutex_;
  std::map<std::string, std::map<std::string, Json>> objects_;
  std::vector<FakeApiServer::Reply> failures_;
  std::vector<std::string> changes_;
  FakeApiServer server_{[this](const FakeApiServer::Request& request) { return Respond(request); }};
};

}  // namespace slipway::submitter::kubernetes
