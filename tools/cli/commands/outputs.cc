#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/table.h"
#include "tools/cli/paging.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

absl::StatusOr<v1::ListOutputsResponse> ListAll(client::Client& client, const std::string& id) {
  v1::ListOutputsRequest request;
  request.set_id(id);
  return ListWhole(request, client);
}

std::string DescribeOutputs(const v1::ListOutputsResponse& list, const View& view) {
  if (list.outputs().empty()) return "No files in " + Printable(list.location()) + "\n";
  Table table({"PATH", "BYTES", "WRITTEN"});
  for (const v1::Output& output : list.outputs()) {
    table.Add({{output.path()},
               {absl::StrCat(output.size())},
               {ClockTime(FromProto(output.update_time()), view.now)}});
  }
  return table.Render(view.paint);
}

// The file appears whole or not at all.
absl::Status Save(client::Client& client, const v1::DownloadOutputRequest& request,
                  const std::string& directory) {
  const std::vector<absl::string_view> parts = absl::StrSplit(request.path(), '/');
  if (std::ranges::count(parts, "..") > 0) {
    return absl::InvalidArgumentError(absl::StrCat("\"", request.path(), "\" holds \"..\""));
  }
  const std::string path = absl::StrCat(directory, "/", request.path());
  const std::string draft = path + ".part";
  std::error_code reported_by_open;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_by_open);
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.valid()) return FileError("write", path);
  absl::Status status = client.DownloadOutput(
      request, [&file](const std::string& piece) { return WriteAll(file.get(), piece); });
  if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = FileError("write", path);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

// Only a path that the server refuses as a file costs a listing.
absl::Status SaveFileOrFolder(client::Client& client, v1::DownloadOutputRequest request,
                              const std::string& directory) {
  absl::Status as_file = Save(client, request, directory);
  if (!absl::IsInvalidArgument(as_file)) return as_file;
  ASSIGN_OR_RETURN(const v1::ListOutputsResponse list, ListAll(client, request.id()));
  const std::filesystem::path folder = std::filesystem::path(request.path()).lexically_normal();
  const std::string prefix = folder == "." ? "" : (folder / "").string();
  bool is_folder = false;
  for (const v1::Output& output : list.outputs()) {
    if (!output.path().starts_with(prefix)) continue;
    is_folder = true;
    request.set_path(output.path());
    RETURN_IF_ERROR(Save(client, request, directory));
  }
  return is_folder ? absl::OkStatus() : as_file;
}

class OutputsCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back(
        {"PATH", &paths_, "Files to print, or with --download files and folders to save"});
    arguments.push_back({.names = "-d,--download",
                         .value = &directory_,
                         .help = "Save the files, by default all, under this directory",
                         .value_name = "DIR",
                         .is_path = true});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(
        const v1::Experiment experiment,
        FindExperiment(reference_, SharedName::kTakeNewest, *client, session.console()));
    if (paths_.empty()) {
      ASSIGN_OR_RETURN(const v1::ListOutputsResponse list, ListAll(*client, experiment.id()));
      session.Print(list, DescribeOutputs(list, session.view()));
      if (directory_.empty()) return ExitCode::kSuccess;
      for (const v1::Output& output : list.outputs()) paths_.push_back(output.path());
    }
    const auto print = [&session](const std::string& piece) {
      session.console().Print(Stream::kOut, piece);
      return session.console().output_status();
    };
    v1::DownloadOutputRequest request;
    request.set_id(experiment.id());
    for (const std::string& path : paths_) {
      request.set_path(path);
      RETURN_IF_ERROR(directory_.empty() ? client->DownloadOutput(request, print)
                                         : SaveFileOrFolder(*client, request, directory_));
    }
    return ExitCode::kSuccess;
  }

 private:
  std::string reference_;
  std::vector<std::string> paths_;
  std::string directory_;
};

}  // namespace

std::unique_ptr<Command> MakeOutputs() { return std::make_unique<OutputsCommand>(); }

}  // namespace slipway::cli
