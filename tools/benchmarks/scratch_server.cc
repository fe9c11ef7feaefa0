#include "tools/benchmarks/scratch_server.h"

#include <grpcpp/create_channel.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/http/client.h"

namespace slipway::bench {

std::shared_ptr<grpc::Channel> NewConnection(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

absl::StatusOr<std::unique_ptr<ScratchServer>> ScratchServer::Start(
    const Setup& setup, const std::vector<std::string>& flags) {
  RETURN_IF_ERROR(MakeDirectories(setup.directory));
  const std::string data_dir = setup.directory + "/data";
  const std::string log_path = setup.directory + "/slipwayd.log";
  std::vector<std::string> words = {setup.slipwayd, "--data-dir", data_dir};
  for (const char* protocol : {"grpc", "http", "metrics"}) {
    words.push_back(absl::StrCat("--", protocol, "-listen=127.0.0.1:0"));
  }
  words.insert(words.end(), flags.begin(), flags.end());

  const absl::Time start = absl::Now();
  auto server = std::make_unique<ScratchServer>();
  ASSIGN_OR_RETURN(server->process_, Child::Start(words, log_path));
  RETURN_IF_ERROR(server->Connect(data_dir, log_path));
  server->time_to_ready_ = absl::Now() - start;
  return server;
}

absl::StatusOr<std::unique_ptr<ScratchServer>> ScratchServer::StartWithAwayTarget(
    const Setup& setup) {
  const std::string target = absl::StrCat("--target=", kAwayTarget, "=unix:/dev/null/none");
  ASSIGN_OR_RETURN(auto server, Start(setup, {target}));
  const std::string log_path = setup.directory + "/slipwayd.log";
  while (!absl::StrContains(ReadFile(log_path).value_or(""), "submitter unreachable")) {
    if (server->process_->HasEnded()) return absl::InternalError("slipwayd has ended");
    absl::SleepFor(absl::Milliseconds(50));
  }
  return server;
}

absl::StatusOr<double> ScratchServer::Quantile(const std::string& histogram,
                                               double fraction) const {
  const std::string page =
      http::Fetch({.url = absl::StrCat("http://", endpoints_.addresses.at("metrics"), "/metrics"),
                   .connection = std::make_shared<http::ConnectionSettings>(
                       http::ConnectionSettings{.bypass_proxy = true})})
          .body;
  // Each bound with its count.
  std::vector<std::pair<double, double>> buckets;
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (!absl::ConsumePrefix(&line, histogram + "_bucket{le=\"")) continue;
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, "\"} ");
    auto& [bound, count] = buckets.emplace_back();
    if (!absl::SimpleAtod(parts.first, &bound) || !absl::SimpleAtod(parts.second, &count)) break;
  }
  for (const auto& [bound, count] : buckets) {
    if (count > 0 && count >= fraction * buckets.back().second) return bound;
  }
  return absl::InternalError("/metrics has no samples of " + histogram);
}

absl::Status ScratchServer::Connect(const std::string& data_dir, const std::string& log_path) {
  std::optional<Endpoints> live;
  for (; !live; live = FindLiveEndpoints(EndpointsPath(data_dir, "slipwayd"))) {
    if (process_->HasEnded()) {
      return absl::InternalError("slipwayd did not start: " + ReadFile(log_path).value_or(""));
    }
    absl::SleepFor(absl::Milliseconds(1));
  }
  endpoints_ = *live;
  ASSIGN_OR_RETURN(token_, ReadToken(data_dir + "/token"));
  const client::Destination server{endpoints_.addresses["grpc"], token_};
  // With no patience, a failed call fails the scenario instead of hiding in a figure.
  client_ = std::make_unique<client::Client>(
      client::Client::Options{.router =
                                  [server] {
                                    return client::Route{server, server};
                                  },
                              .first_patience = absl::ZeroDuration(),
                              .patience = absl::ZeroDuration()});
  stub_ = v1::ExperimentService::NewStub(NewConnection(server.address));
  return Call(&Stub::ListExperiments, v1::ListExperimentsRequest()).status();
}

}  // namespace slipway::bench
