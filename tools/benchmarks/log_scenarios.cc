// A flood of output, from a replica to a file through `slipway logs --follow`.

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

constexpr int kLineBytes = 100;

// Seconds until the command ends. Its output must be `bytes` long, and is then removed.
absl::StatusOr<double> TimeCopy(const std::vector<std::string>& words, const std::string& path,
                                uintmax_t bytes, const std::function<absl::Status()>& meanwhile) {
  ASSIGN_OR_RETURN(const auto child, Child::Start(words, path));
  const absl::Time start = absl::Now();
  RETURN_IF_ERROR(meanwhile());
  RETURN_IF_ERROR(child->Wait());
  const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
  const uintmax_t copied = std::filesystem::file_size(path);
  std::filesystem::remove(path);
  if (copied == bytes) return seconds;
  return absl::DataLossError(absl::StrCat(words[0], " wrote ", copied, " bytes, not ", bytes));
}

}  // namespace

Figures MeasureLogRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup, {"--max-log-size=2Gi"}));
  const std::string source = std::filesystem::absolute(setup.directory + "/source");
  const std::string copy = setup.directory + "/copy";
  const int lines = setup.Samples(10'000'000);
  {
    std::ofstream file(source);
    for (int line = 0; line < lines; ++line)
      file << absl::StrFormat("%0*d\n", kLineBytes - 1, line);
  }
  const uintmax_t bytes = std::filesystem::file_size(source);
  const auto nothing = [] { return absl::OkStatus(); };
  const std::string cli = std::filesystem::path(setup.slipwayd).replace_filename("slipway");
  const auto logs = [&](const std::string& id, const char* flag) -> std::vector<std::string> {
    return {cli,       "--server",      server->endpoints().addresses.at("grpc"),
            "--token", server->token(), "logs",
            id,        "worker-0",      flag};
  };

  ASSIGN_OR_RETURN(const Usage before, server->Measure());
  std::vector<double> cat_seconds(3);
  std::vector<double> log_seconds(cat_seconds.size());
  double tail_megabytes = 0;
  for (size_t round = 0; round < cat_seconds.size(); ++round) {
    sync();
    ASSIGN_OR_RETURN(cat_seconds[round], TimeCopy({"/bin/sh", "-c", R"(cat "$0" | cat)", source},
                                                  copy, bytes, nothing));
    sync();
    // The job waits for a file, so that its follower is there from the first byte.
    const std::string go = absl::StrCat(source, ".go", round);
    v1::CreateExperimentRequest job =
        Job(R"(until [ -e "$GO" ]; do sleep 0.01; done; cat "$SOURCE")");
    auto& variables = *job.mutable_spec()->mutable_meta()->mutable_env_vars();
    variables["GO"] = go;
    variables["SOURCE"] = source;
    ASSIGN_OR_RETURN(const v1::Experiment made, server->client().Create(job));
    RETURN_IF_ERROR(AwaitPhase(server->client(), made.id(), v1::PHASE_RUNNING));
    std::vector<std::string> follow = logs(made.id(), "--follow");
    follow.emplace_back("--attempt=1");
    ASSIGN_OR_RETURN(log_seconds[round],
                     TimeCopy(follow, copy, bytes, [&] { return MakeDirectories(go); }));

    ASSIGN_OR_RETURN(const Usage followed, server->Measure());
    RETURN_IF_ERROR(
        TimeCopy(logs(made.id(), "--tail=10"), copy, 10UL * kLineBytes, nothing).status());
    ASSIGN_OR_RETURN(const Usage tailed, server->Measure());
    tail_megabytes = tailed.read_megabytes - followed.read_megabytes;
    RETURN_IF_ERROR(server->client().Delete(made.id()).status());
  }
  ASSIGN_OR_RETURN(const Usage after, server->Measure());

  const double megabytes = static_cast<double>(bytes) / 1e6;
  const double cat_rate = megabytes / Percentile(cat_seconds, 0.5);
  const double log_rate = megabytes / Percentile(log_seconds, 0.5);
  return {
      {{"logs.cat", "cat through a pipe to a file", cat_rate, "MB/s"},
       {"logs.rate", absl::StrCat(megabytes, " MB from one replica, followed"), log_rate, "MB/s"},
       {.key = "logs.ratio",
        .name = "  their ratio",
        .value = log_rate / cat_rate,
        .unit = "times",
        .above = 0.25},
       {"logs.memory", "added to the server's peak RSS",
        after.peak_megabytes - before.peak_megabytes, "MB"},
       {"logs.tail", "read by the server for its last 10 lines", tail_megabytes, "MB"}}};
}

}  // namespace slipway::bench
