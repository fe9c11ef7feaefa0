#include "tools/cli/spec_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/spec/violations.h"
#include "google/rpc/error_details.pb.h"
#include "services/validator/public/validate.h"
#include "tools/cli/output/describe.h"
#include "tools/cli/yaml_values.h"

namespace slipway::cli {
namespace {

namespace fs = std::filesystem;

constexpr char kCommandSource[] = "<command>";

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

// For the values of --label, or of --annotation.
absl::Status AppendEntries(absl::string_view noun, const std::vector<std::string>& entries,
                           google::protobuf::RepeatedPtrField<std::string>& overrides) {
  for (const std::string& entry : entries) {
    const bool removes = entry.ends_with('-') && entry.find('=') == std::string::npos;
    const size_t sign = removes ? entry.size() - 1 : entry.find('=');
    if (sign == 0 || sign == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("--", noun, ": \"", entry, "\" is not KEY=VALUE"));
    }
    overrides.Add(absl::StrCat("meta.", noun, "s.", entry.substr(0, sign), "=",
                               removes ? "null" : QuotedInYaml(entry.substr(sign + 1))));
  }
  return absl::OkStatus();
}

void PrintAll(const Violations& violations, const std::string& source, Severity severity,
              Console& console) {
  for (v1::Violation violation : violations) {
    if (source == kCommandSource) violation.clear_line();
    console.Print(Stream::kError,
                  DescribeViolation(violation, source, severity, console.painter(Stream::kError)));
  }
}

Violations ViolationsIn(const absl::Status& error) {
  const auto payload = error.GetPayload("type.googleapis.com/google.rpc.BadRequest");
  google::rpc::BadRequest details;
  Violations violations;
  if (!payload || !details.ParseFromString(std::string(*payload))) return violations;
  for (const auto& detail : details.field_violations()) {
    violations.Add(MakeViolation(detail.field(), detail.description()));
  }
  return violations;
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
    PrintAll(document.verdict.violations(), document.source, Severity::kError, console);
    errors += document.verdict.violations_size();
  }
  if (errors == 0) return documents;
  return absl::InvalidArgumentError(absl::StrCat(errors, errors == 1 ? " error" : " errors"));
}

Argument OverridesArgument(std::vector<std::string>& overrides) {
  return {"--set", &overrides, "Override a field, as in spec.Worker.replicas=4; may be repeated",
          "PATH=VALUE"};
}

Argument NamespaceArgument(std::string& name_space) {
  return {"-n,--namespace", &name_space, "The experiment's namespace, in place of the spec's",
          "NAME"};
}

std::string NamespaceOverride(const std::string& name_space) {
  return "meta.namespace=" + QuotedInYaml(name_space);
}

std::string ListOverride(absl::string_view path,
                         const google::protobuf::RepeatedPtrField<std::string>& own,
                         const std::vector<std::string>& more) {
  std::vector<std::string> all(own.begin(), own.end());
  for (const std::string& entry : more) {
    if (std::ranges::count(all, entry) == 0) all.push_back(entry);
  }
  return absl::StrCat(path, "=", ListInYaml(all));
}

void QueueOptions::AddTo(Arguments& arguments) {
  arguments.push_back({"--priority", &priority, "Higher goes first in the queue; default: 0", "N"});
  // A template's form has the flag already.
  if (std::ranges::count(arguments, "--target", &Argument::names) == 0) {
    arguments.push_back({"--target", &target, "Where it runs, in place of the spec's", "NAME"});
  }
  arguments.push_back(
      {"--label", &labels, "Set a label, or with KEY- remove it; may be repeated", "KEY=VALUE"});
  arguments.push_back({"--annotation", &annotations, "The same for an annotation", "KEY=VALUE"});
}

absl::Status QueueOptions::AppendOverrides(
    google::protobuf::RepeatedPtrField<std::string>& overrides) const {
  if (int number = 0; absl::SimpleAtoi(priority, &number)) {
    overrides.Add(absl::StrCat("meta.priority=", number));
  } else if (!priority.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--priority: \"", priority, "\" is not a whole number"));
  }
  if (!target.empty()) overrides.Add("meta.target=" + QuotedInYaml(target));
  RETURN_IF_ERROR(AppendEntries("label", labels, overrides));
  return AppendEntries("annotation", annotations, overrides);
}

void PrintWarnings(const Violations& warnings, const std::string& source, Console& console) {
  PrintAll(warnings, source, Severity::kWarning, console);
}

absl::Status ReportRefusal(const absl::Status& error, const std::string& source, Console& console,
                           absl::string_view what) {
  const Violations violations = ViolationsIn(error);
  if (violations.empty()) return error;
  PrintAll(violations, source, Severity::kError, console);
  return absl::InvalidArgumentError(absl::StrCat("the server refused the ", what));
}

absl::Status ReportBatchRefusal(const absl::Status& error, const std::vector<std::string>& sources,
                                Console& console) {
  for (size_t index = 0; index < sources.size(); ++index) {
    const std::string place = absl::StrCat("requests[", index, "]");
    absl::string_view message = error.message();
    if (!absl::ConsumePrefix(&message, place)) continue;
    Violations violations = ViolationsIn(error);
    if (violations.empty()) return {error.code(), absl::StrCat(sources[index], message)};
    for (v1::Violation& violation : violations) {
      violation.mutable_field()->erase(0, place.size() + 1);
    }
    PrintAll(violations, sources[index], Severity::kError, console);
    return absl::InvalidArgumentError("the server refused the spec");
  }
  return ReportRefusal(error, "", console);
}

}  // namespace slipway::cli
