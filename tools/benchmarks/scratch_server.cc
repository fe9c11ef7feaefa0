#include "tools/benchmarks/scratch_server.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::bench {
namespace {

absl::StatusOr<int> Spawn(std::vector<std::string> words, const std::string& log_path) {
  const FileDescriptor log(open(log_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!log.valid()) return FileError("create", log_path);
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const pid_t pid = fork();
  if (pid < 0) return FileError("start", words[0]);
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(log.get(), STDERR_FILENO);
  execv(argv[0], argv.data());
  _exit(127);
}

}  // namespace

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
  ASSIGN_OR_RETURN(const int pid, Spawn(words, log_path));
  std::unique_ptr<ScratchServer> server(new ScratchServer(pid));
  RETURN_IF_ERROR(server->Connect(data_dir, log_path));
  server->time_to_ready_ = absl::Now() - start;
  return server;
}

ScratchServer::~ScratchServer() {
  client_.reset();
  if (pid_ != 0 && kill(pid_, SIGTERM) == 0) waitpid(pid_, nullptr, 0);
}

absl::Status ScratchServer::Connect(const std::string& data_dir, const std::string& log_path) {
  std::optional<Endpoints> live;
  for (; !live; live = FindLiveEndpoints(EndpointsPath(data_dir, "slipwayd"))) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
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
  return client_->List({}).status();
}

absl::StatusOr<double> ScratchServer::ResidentMegabytes() const {
  const std::string path = absl::StrCat("/proc/", pid_, "/statm");
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const std::vector<std::string> fields = absl::StrSplit(text, ' ');
  double pages = 0;
  if (fields.size() < 2 || !absl::SimpleAtod(fields[1], &pages)) {
    return absl::InternalError("no resident size in " + path);
  }
  return pages * getpagesize() / 1e6;
}

}  // namespace slipway::bench
