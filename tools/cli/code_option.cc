#include "tools/cli/code_option.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/code/listing.h"
#include "tools/cli/code/packing.h"

namespace slipway::cli {
namespace {

absl::StatusOr<std::string> ArchiveOf(const std::string& given, Console& console) {
  std::error_code error;
  const std::string directory = std::filesystem::canonical(given, error);
  if (error) return absl::InvalidArgumentError(error.message());
  if (!std::filesystem::is_directory(directory, error)) {
    return absl::InvalidArgumentError("it is not a directory");
  }
  ASSIGN_OR_RETURN(const CodeListing listing, ListCode(directory));
  for (const std::string& gap : listing.gaps) console.Note("warning: --code: " + gap);
  return PackCode(directory, listing.paths);
}

}  // namespace

void CodeOption::AddTo(Arguments& arguments) {
  arguments.push_back(
      {.names = "--code",
       .value = &directory_,
       .help = "Upload this directory, less what git ignores, and run the job in that copy",
       .value_name = "DIR",
       .is_path = true});
}

absl::Status CodeOption::Apply(client::Client& client, Console& console,
                               google::protobuf::RepeatedPtrField<std::string>& overrides) const {
  if (!given()) return absl::OkStatus();
  absl::StatusOr<std::string> archive = ArchiveOf(directory_, console);
  if (!archive.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--code ", directory_, ": ", archive.status().message()));
  }
  v1::UploadSnapshotRequest request;
  request.set_archive(*std::move(archive));
  ASSIGN_OR_RETURN(const v1::Snapshot snapshot, client.UploadSnapshot(request));
  console.Note(absl::StrCat("Uploaded ", snapshot.files(),
                            snapshot.files() == 1 ? " file" : " files", " of ", directory_, ", ",
                            snapshot.size(), " bytes"));
  overrides.Add(SnapshotOverride(snapshot.id()));
  return absl::OkStatus();
}

std::string SnapshotOverride(const std::string& id) {
  return absl::StrCat("code={snapshot: \"", id, "\"}");
}

}  // namespace slipway::cli
