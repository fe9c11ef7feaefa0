#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/client/watch.h"
#include "tests/services/submitter/backends/kubernetes/fake_api_server.h"

namespace slipway::submitter::kubernetes {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Replies = std::vector<FakeApiServer::Reply>;

class WithFiles : public testing::Test {
 protected:
  ~WithFiles() override { std::filesystem::remove_all(directory_); }

  std::string Write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = directory() + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }

  std::string WriteKubeconfig(const std::string& cluster, const std::string& user) const {
    return Write("config", absl::StrCat("current-context: c\n",
                                        "contexts: [{name: c, context: {cluster: k, user: u}}]\n",
                                        "clusters: [{name: k, cluster: {", cluster, "}}]\n",
                                        "users: [{name: u, user: {", user, "}}]\n"));
  }

  const std::string& directory() const { return directory_; }

 private:
  const std::string directory_ = testing::TempDir() + "slipway-kube-" + RandomName(8);
};

using Kubeconfig = WithFiles;

TEST_F(Kubeconfig, PathsStartAtTheFileAndDataWinsOverThem) {
  const auto access = LoadClusterAccess(
      WriteKubeconfig("server: 'https://k.example:6443/', certificate-authority: ca.crt",
                      "client-key: key.pem, client-key-data: c2VjcmV0"),
      "");
  ASSERT_TRUE(access.ok()) << access.status();
  EXPECT_EQ(access->server, "https://k.example:6443");
  EXPECT_EQ(access->authority.path, directory() + "/ca.crt");
  EXPECT_EQ(*access->client_key.Read(), "secret");
}

TEST_F(Kubeconfig, TheFirstDefinitionAmongSeveralFilesWins) {
  const std::string first =
      Write("first", "contexts: [{name: c, context: {cluster: k, namespace: team}}]");
  const std::string second = WriteKubeconfig("server: 'https://k.example'", "token: t");
  setenv("KUBECONFIG", absl::StrCat(directory(), "/missing:", first, ":", second).c_str(), 1);
  const auto access = LoadClusterAccess("", "");
  unsetenv("KUBECONFIG");
  ASSERT_TRUE(access.ok()) << access.status();
  EXPECT_EQ(access->default_namespace, "team");
  EXPECT_EQ(access->token.data, "");
}

TEST_F(Kubeconfig, ATlsServerNameIsVerifiedButNotDialled) {
  const auto access = LoadClusterAccess(
      WriteKubeconfig("server: 'https://k.example', tls-server-name: kubernetes", ""), "");
  ASSERT_TRUE(access.ok()) << access.status();
  EXPECT_EQ(access->server, "https://kubernetes");
  EXPECT_EQ(access->connect_to, "::k.example:443");
}

TEST_F(Kubeconfig, ASocksProxyResolvesNamesAsItDoesForKubectl) {
  const auto access = LoadClusterAccess(
      WriteKubeconfig("server: 'https://k.example', proxy-url: 'socks5://p:1'", ""), "");
  ASSERT_TRUE(access.ok()) << access.status();
  EXPECT_EQ(access->proxy, "socks5h://p:1");
}

TEST_F(Kubeconfig, WhatCannotBeHonouredIsRefusedByName) {
  const auto refusal = [this](const std::string& cluster, const std::string& user,
                              const std::string& context = "") {
    return LoadClusterAccess(WriteKubeconfig(cluster, user), context).status().ToString();
  };
  const std::string server = "server: 'https://k.example'";
  EXPECT_THAT(refusal("server: 'http://k.example'", ""), HasSubstr("must use https"));
  EXPECT_THAT(refusal(server, "as: admin"), HasSubstr("`as` is not supported"));
  EXPECT_THAT(refusal(server, "client-key-data: '*'"), HasSubstr("client-key-data is not base64"));
  EXPECT_THAT(refusal(server, "", "prod"), HasSubstr("no context named \"prod\""));
}

TEST_F(Kubeconfig, APodUsesItsServiceAccount) {
  Write("namespace", "ml");
  const auto access = InClusterAccess("fd00::1", "443", directory());
  ASSERT_TRUE(access.ok()) << access.status();
  EXPECT_EQ(access->server, "https://[fd00::1]:443");
  EXPECT_EQ(access->token.path, directory() + "/token");
  EXPECT_EQ(access->default_namespace, "ml");
}

class Client : public WithFiles {
 protected:
  Client() { loop_.Start(); }
  ~Client() override { loop_.Stop(); }

  void Connect(const FakeApiServer& server, const std::string& user = "token: secret",
               ApiClient::Options options = {}) {
    const auto access =
        LoadClusterAccess(WriteKubeconfig("server: '" + server.url() + "'", user), "");
    ASSERT_TRUE(access.ok()) << access.status();
    client_.emplace(loop_, *access, std::move(options));
  }

  // Queues them all at one moment, and returns the answer to the first.
  ApiResponse Call(const std::vector<ApiRequest>& requests = {{.path = "/x"}}) {
    const auto answer = std::make_shared<std::promise<ApiResponse>>();
    auto future = answer->get_future();
    loop_.Post([this, requests, answer] {
      for (const ApiRequest& request : requests) {
        const bool first = &request == &requests.front();
        handles_.push_back(client_->Call(request, [answer, first](const ApiResponse& response) {
          if (first) answer->set_value(response);
        }));
      }
    });
    return future.get();
  }

  // What a watch's handlers have heard by the time that `server` has had `count` requests.
  std::vector<std::string> Follow(FakeApiServer& server, size_t count) {
    Connect(server);
    loop_.Post([this] {
      Watch::Handlers handlers;
      handlers.on_object = [this](const Json& object, bool deleted) {
        heard_.push_back((deleted ? "-" : "+") + Text(object, {"metadata", "name"}));
      };
      handlers.on_listed = [this](absl::Time /*began*/) { heard_.emplace_back("listed"); };
      handlers.on_trouble = [this] { heard_.push_back("trouble: " + watch_->trouble()); };
      watch_.emplace(*client_, Collection{"/pods", {{"labelSelector", "a=b"}}}, handlers);
    });
    EXPECT_EQ(server.AwaitRequests(count).size(), count);
    loop_.Stop();
    return heard_;
  }

 private:
  EventLoop loop_;
  std::optional<ApiClient> client_;
  std::optional<Watch> watch_;
  std::vector<OperationHandle> handles_;
  std::vector<std::string> heard_;
};

FakeApiServer::Reply Page(const std::string& version, const std::string& name,
                          const std::string& next = "") {
  const std::string items = name.empty() ? "" : R"({"metadata":{"name":")" + name + R"("}})";
  return {.body = absl::StrCat(R"({"metadata":{"resourceVersion":")", version, R"(","continue":")",
                               next, R"("},"items":[)", items, "]}")};
}

std::string Event(const std::string& type, const std::string& name, const std::string& version) {
  return absl::StrCat(R"({"type":")", type, R"(","object":{"metadata":{"name":")", name,
                      R"(","resourceVersion":")", version, "\"}}}\n");
}

TEST_F(Client, AThrottledRequestIsRepeated) {
  FakeApiServer server(Replies{{429, "", "Retry-After: 1\r\n"}, {200, "fine"}});
  std::vector<int> codes;
  Connect(server, "token: t", {.count = [&](const auto&, int code) { codes.push_back(code); }});
  EXPECT_EQ(Call().body, "fine");
  EXPECT_THAT(codes, ElementsAre(429, 200));
}

TEST_F(Client, AServerErrorWithNoRetryAfterGoesToTheCallerInTheServersWords) {
  FakeApiServer server(Replies{{500, R"({"message":"etcd is away"})"}});
  Connect(server);
  const ApiResponse response = Call({{.method = "POST", .path = "/x", .body = "{}"}});
  EXPECT_TRUE(response.transient());
  EXPECT_EQ(response.message, "etcd is away");
  EXPECT_EQ(server.AwaitRequests(1).size(), 1);
}

TEST_F(Client, ARequestIsInDoubtOnlyIfItWasSent) {
  FakeApiServer server(Replies{});
  Connect(server);
  EXPECT_TRUE(Call({{.path = "/x", .timeout = absl::Seconds(2)}}).in_doubt);
  server.Close();
  const ApiResponse refused = Call();
  EXPECT_THAT(refused.message, HasSubstr("cannot reach"));
  EXPECT_FALSE(refused.in_doubt);
}

TEST_F(Client, ARotatedTokenIsReadAfterARefusal) {
  Write("token", "old\n");
  FakeApiServer server(Replies{{401}, {200}}, [this](const auto&) { Write("token", "new\n"); });
  Connect(server, "token: ignored, tokenFile: token");
  EXPECT_TRUE(Call().ok());
  const auto requests = server.AwaitRequests(2);
  EXPECT_EQ(requests.at(0).authorization, "Bearer old");
  EXPECT_EQ(requests.at(1).authorization, "Bearer new");
}

TEST_F(Client, CredentialsThatStayBadAreReported) {
  FakeApiServer server(Replies{{401}, {401}});
  Connect(server);
  EXPECT_THAT(Call().message, AllOf(HasSubstr("credentials"), Not(HasSubstr("secret"))));
}

TEST_F(Client, APluginsTokenIsKeptUntilItIsRefused) {
  const std::string script = Write("plugin", R"sh(
    case $KUBERNETES_EXEC_INFO in *'"kind":"ExecCredential"'*) ;; *) exit 1 ;; esac
    echo >>"$0.runs"
    echo "{\"status\": {\"token\": \"$STEM$(wc -l <"$0.runs")\"}}"
  )sh");
  FakeApiServer server(Replies{{200}, {401}, {200}});
  Connect(server, "exec: {command: sh, args: ['" + script + "'], env: [{name: STEM, value: run}]}");
  EXPECT_TRUE(Call().ok());
  EXPECT_TRUE(Call().ok());
  const auto requests = server.AwaitRequests(3);
  EXPECT_EQ(requests.at(1).authorization, "Bearer run1");
  EXPECT_EQ(requests.at(2).authorization, "Bearer run2");
}

TEST_F(Client, AMissingPluginIsNamedWithItsHint) {
  FakeApiServer server(Replies{});
  Connect(server, "exec: {command: ./absent, installHint: Install it}");
  EXPECT_THAT(Call().message, AllOf(HasSubstr("absent cannot be run"), HasSubstr("Install it")));
}

TEST_F(Client, UnderTheRateLimitANewJobYieldsToOtherRequests) {
  FakeApiServer server(Replies{{200}, {200}, {200}});
  Connect(server, "token: t", {.requests_per_second = 4, .burst = 1});
  Call({{.path = "/new", .yields = true}, {.path = "/stop"}, {.path = "/log"}});
  EXPECT_EQ(server.AwaitRequests(3).back().line, "GET /new");
}

TEST_F(Client, ADeletionNamesTheUidAndThePropagation) {
  FakeApiServer server(Replies{{200}});
  Connect(server);
  Call({DeleteRequest({&kJobs, "ml", "x", "u-1"})});
  const auto request = server.AwaitRequests(1).at(0);
  EXPECT_EQ(request.line, "DELETE /apis/batch/v1/namespaces/ml/jobs/x");
  EXPECT_THAT(request.body, AllOf(HasSubstr(R"("preconditions":{"uid":"u-1"})"),
                                  HasSubstr(R"("propagationPolicy":"Background")")));
}

TEST_F(Client, AWatchPagesPastAnEmptyPageAndResumesFromItsBookmark) {
  FakeApiServer server(Replies{
      Page("7", "a", "p/2"),
      Page("7", "", "p3"),
      Page("7", "b"),
      {.body = Event("DELETED", "a", "8") + Event("BOOKMARK", "", "20") + R"({"type":"ADD)"}});
  EXPECT_THAT(Follow(server, 5), ElementsAre("+a", "+b", "listed", "-a"));
  const auto requests = server.AwaitRequests(5);
  EXPECT_EQ(requests.at(1).line, "GET /pods?continue=p%2F2&labelSelector=a%3Db&limit=200");
  EXPECT_THAT(requests.at(3).line, AllOf(HasSubstr("resourceVersion=7&"), HasSubstr("watch=true")));
  EXPECT_THAT(requests.at(4).line, HasSubstr("resourceVersion=20&"));
}

TEST_F(Client, AnExpiredVersionBringsANewListAsAStatusOrAsAnEvent) {
  const std::string expired = "{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n";
  FakeApiServer server(Replies{
      Page("1", "a"), {410}, Page("5", "b"), {.body = expired, .hold = true}, Page("9", "c")});
  EXPECT_THAT(Follow(server, 6), ElementsAre("+a", "listed", "+b", "listed", "+c", "listed"));
  EXPECT_THAT(server.AwaitRequests(6).back().line, HasSubstr("resourceVersion=9&"));
}

TEST_F(Client, AnExpiredPageTokenStartsTheListAgain) {
  FakeApiServer server(Replies{Page("1", "a", "next"), {410}, Page("5", "b")});
  EXPECT_THAT(Follow(server, 4), ElementsAre("+a", "+b", "listed"));
  EXPECT_THAT(server.AwaitRequests(4).at(2).line, Not(HasSubstr("continue")));
}

TEST_F(Client, AWatchSaysWhenItIsBlindAndWhenItSeesAgain) {
  FakeApiServer server(Replies{{403, R"({"message":"pods is forbidden"})"}, Page("1", "")});
  EXPECT_THAT(Follow(server, 3), ElementsAre("trouble: pods is forbidden", "trouble: ", "listed"));
}

}  // namespace
}  // namespace slipway::submitter::kubernetes
