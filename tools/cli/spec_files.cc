#include "tools/cli/spec_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/validator/public/validate.h"
#include "tools/cli/overrides.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> DirectoryOf(const std::string& path) {
  std::error_code error;
  fs::path directory = ".";
  // A pipe, such as that of <(command), lies in no directory of the user's.
  if (path != "-" && path != "/dev/stdin" && fs::is_regular_file(path, error)) {
    directory /= fs::path(path).parent_path();
  }
  directory = fs::canonical(directory, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot find the directory of " + path);
  return directory.string();
}

}  // namespace

// Reads one byte more than the validator allows, so that a data set named by mistake is refused at
// once.
absl::StatusOr<std::string> ReadSpec(const std::string& path) {
  const FileDescriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(validator::kMaxSpecBytes + 1, '\0');
  size_t size = 0;
  ssize_t count = file.valid() ? 1 : -1;
  while (count > 0 && size < text.size()) {
    count = TEMP_FAILURE_RETRY(read(file.get(), text.data() + size, text.size() - size));
    if (count > 0) size += count;
  }
  if (count < 0) return absl::InvalidArgumentError(FileError("read", path).message());
  return text.substr(0, size);
}

void SpecFiles::AddTo(Arguments& arguments) {
  arguments.push_back({.names = "FILE",
                       .value = &paths,
                       .help = "Specs in YAML or JSON; - for standard input",
                       .is_path = true});
  command.AddTo(arguments);
  sweep.AddTo(arguments);
  arguments.push_back(OverridesArgument(overrides));
  arguments.push_back(NamespaceArgument(name_space));
}

absl::StatusOr<std::vector<SpecDocument>> SpecFiles::Load(Console& console) const {
  if (paths.empty() != command.has_command()) {
    return absl::InvalidArgumentError(
        "give either a spec FILE, or a command after --, as in `-- python train.py`");
  }
  if (!paths.empty() && command.has_flags()) {
    return absl::InvalidArgumentError(
        "--replicas, --gpus, --resources, --framework, --image and --name go with a command; "
        "change a file's spec with --set, as in --set spec.Worker.replicas=4");
  }
  std::vector<SpecDocument> documents;
  if (command.has_command()) {
    ASSIGN_OR_RETURN(const std::string directory, DirectoryOf("-"));
    documents.push_back({kCommandSource, directory, CommandSpec::kText, command.Overrides()});
  }
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const std::string contents, ReadSpec(path));
    ASSIGN_OR_RETURN(const std::string directory, DirectoryOf(path));
    for (const std::string& text : validator::SplitDocuments(contents)) {
      documents.push_back({path == "-" ? "<stdin>" : path, directory, text});
    }
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> sweep_edits, sweep.Overrides());
  int errors = 0;
  for (SpecDocument& document : documents) {
    std::vector<std::string>& edits = document.overrides;
    edits.insert(edits.end(), sweep_edits.begin(), sweep_edits.end());
    edits.insert(edits.end(), overrides.begin(), overrides.end());
    if (!name_space.empty()) edits.push_back(NamespaceOverride(name_space));
    v1::ValidateSpecRequest request;
    request.set_text(document.text);
    request.mutable_overrides()->Add(edits.begin(), edits.end());
    document.verdict = validator::Validate(request);
    PrintErrors(document.verdict.violations(), document.source, console);
    errors += document.verdict.violations_size();
  }
  if (errors == 0) return documents;
  return absl::InvalidArgumentError(absl::StrCat(errors, errors == 1 ? " error" : " errors"));
}

}  // namespace slipway::cli
