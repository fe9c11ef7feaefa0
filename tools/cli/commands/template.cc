// The commands that fill in a template.
#include <filesystem>

#include "common/base/status_macros.h"
#include "common/spec/violations.h"
#include "tools/cli/launch_context.h"
#include "tools/cli/overrides.h"
#include "tools/cli/params.h"
#include "tools/cli/submit_options.h"

namespace slipway::cli {
namespace {

// The arguments that all three have.
struct FormOptions {
  void AddTo(Arguments& arguments) {
    arguments.push_back({"TEMPLATE", &name, "One of those in `slipway template list`", "", true});
    arguments.push_back(
        {"VALUES", &values, "Each PARAMETER=VALUE; `slipway template get` lists the parameters"});
    arguments.push_back({"--name", &experiment_name, "The experiment's name", "NAME"});
    arguments.push_back({"-n,--namespace", &name_space, "The experiment's namespace", "NAME"});
    arguments.push_back({"--target", &target, "Where it runs; default: the first target", "NAME"});
    arguments.push_back(OverridesArgument(overrides));
  }

  template <typename Request>
  absl::StatusOr<Request> ToRequest() const {
    Request request;
    request.set_name(name);
    RETURN_IF_ERROR(ReadParams(values, *request.mutable_params()));
    request.set_experiment_name(experiment_name);
    request.set_namespace_(name_space);
    request.set_target(target);
    request.mutable_overrides()->Add(overrides.begin(), overrides.end());
    return request;
  }

  std::string name;
  std::vector<std::string> values;
  std::string experiment_name;
  std::string name_space;
  std::string target;
  std::vector<std::string> overrides;
};

class PreviewCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { form_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const auto request, form_.ToRequest<v1::PreviewTemplateRequest>());
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::PreviewTemplateResponse preview, client->Send(request));
    Report(preview.violations(), Severity::kError, session.console());
    Report(preview.warnings(), Severity::kWarning, session.console());
    session.Print(preview, preview.violations().empty() ? preview.text() : "");
    return preview.violations().empty() ? ExitCode::kSuccess : ExitCode::kBadInput;
  }

 private:
  static void Report(const google::protobuf::RepeatedPtrField<v1::ParameterViolation>& findings,
                     Severity severity, Console& console) {
    for (const v1::ParameterViolation& finding : findings) {
      const std::string field =
          finding.parameter().empty() ? finding.field() : "params." + finding.parameter();
      console.Print(Stream::kError,
                    DescribeViolation(MakeViolation(field, finding.description()), "", severity,
                                      console.painter(Stream::kError)));
    }
  }

  FormOptions form_;
};

class SubmitTemplateCommand : public Command {
 public:
  explicit SubmitTemplateCommand(bool follows) : follows_(follows) {}

  void AddTo(Arguments& arguments) override {
    form_.AddTo(arguments);
    arguments.push_back(
        {"-C,--directory", &directory_, "Where a local or Slurm job runs; default: here", "DIR"});
    options_.AddTo(arguments);
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    RETURN_IF_ERROR(options_.CheckDirectory(directory_));
    ASSIGN_OR_RETURN(auto request, form_.ToRequest<v1::SubmitTemplateRequest>());
    request.mutable_tags()->Add(options_.tags.begin(), options_.tags.end());
    request.set_request_id(options_.request_id);
    request.set_validate_only(options_.dry_run);
    std::error_code error;
    const std::string here = std::filesystem::current_path(error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot find the present directory");
    RETURN_IF_ERROR(
        SetLaunchContext(here, directory_, session.server(), *request.mutable_launch_context()));

    ASSIGN_OR_RETURN(client::Client* const client,
                     options_.WillFollow(follows_) ? session.ConnectForGood() : session.Connect());
    ASSIGN_OR_RETURN(const FlagOverrides flags, options_.Resolve(*client, session.console()));
    flags.AppendTo({}, *request.mutable_overrides());
    return options_.MakeOne([&] { return client->Submit(request); }, "job", follows_, session,
                            *client);
  }

 private:
  const bool follows_;
  FormOptions form_;
  std::string directory_;
  SubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeTemplatePreview() { return std::make_unique<PreviewCommand>(); }

std::unique_ptr<Command> MakeTemplateRun() {
  return std::make_unique<SubmitTemplateCommand>(/*follows=*/true);
}

std::unique_ptr<Command> MakeTemplateSubmit() {
  return std::make_unique<SubmitTemplateCommand>(/*follows=*/false);
}

}  // namespace slipway::cli
