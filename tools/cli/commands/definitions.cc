// What `slipway template` and `slipway environment` have in common.
#include "tools/cli/output/definitions.h"

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "services/validator/public/definitions.h"
#include "tools/cli/paging.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

struct Templates {
  using Create = v1::CreateTemplateRequest;
  using Get = v1::GetTemplateRequest;
  using Update = v1::UpdateTemplateRequest;
  using Delete = v1::DeleteTemplateRequest;
  using List = v1::ListTemplatesRequest;
  static constexpr char kWord[] = "template";
  static constexpr auto kRead = validator::ReadTemplate;
};

struct Environments {
  using Create = v1::CreateEnvironmentRequest;
  using Get = v1::GetEnvironmentRequest;
  using Update = v1::UpdateEnvironmentRequest;
  using Delete = v1::DeleteEnvironmentRequest;
  using List = v1::ListEnvironmentsRequest;
  static constexpr char kWord[] = "environment";
  static constexpr auto kRead = validator::ReadEnvironment;
};

template <typename Request>
void AddNameAndTarget(Request& request, const char* kind, Arguments& arguments) {
  if constexpr (requires { request.name(); }) {
    arguments.push_back({"NAME", request.mutable_name(), absl::StrCat("The ", kind), "", true});
  }
  if constexpr (requires { request.target(); }) {
    arguments.push_back({"--target", request.mutable_target(),
                         "Show this target's presets and storage; default: the first", "NAME"});
  }
}

template <typename Kind>
class ListDefinitionsCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { AddNameAndTarget(request_, Kind::kWord, arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const auto all, ListWhole(request_, *client));
    session.Print(all, DescribeDefinitions(all, session.view()));
    if (all.ByteSizeLong() == 0 && session.format() == Format::kText) {
      session.console().Note(absl::StrCat("No ", Kind::kWord, "s."));
    }
    return ExitCode::kSuccess;
  }

 private:
  typename Kind::List request_;
};

// Gets or deletes.
template <typename Kind, typename Request>
class NamedCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { AddNameAndTarget(request_, Kind::kWord, arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const auto found, client->Send(request_));
    session.Print(found,
                  std::is_same_v<Request, typename Kind::Get>
                      ? DescribeDefinition(found, session.view())
                      : absl::StrCat("Deleted ", Kind::kWord, " ", Printable(found.name()), "\n"),
                  {.omit_defaults = true});
    return ExitCode::kSuccess;
  }

 private:
  Request request_;
};

// Creates or updates.
template <typename Kind, typename Request>
class SaveCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(
        {.names = "FILE",
         .value = &path_,
         .help = absl::StrCat("The ", Kind::kWord, " in YAML or JSON; - for standard input"),
         .required = true,
         .is_path = true});
    arguments.push_back({"--dry-run", &dry_run_, "Let the server check it, and store nothing"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    const std::string source = path_ == "-" ? "<stdin>" : path_;
    ASSIGN_OR_RETURN(const std::string text, ReadSpec(path_));
    // Read here, as an update needs its name.
    const auto read = Kind::kRead(text);
    if (!read.ok()) {
      ReportRefusal(read.status(), source, session.console()).IgnoreError();
      return absl::InvalidArgumentError(absl::StrCat("the ", Kind::kWord, " cannot be read"));
    }
    Request request;
    if constexpr (requires { request.name(); }) request.set_name(read->name());
    if constexpr (requires { request.template_(); }) {
      *request.mutable_template_() = *read;
    } else {
      *request.mutable_environment() = *read;
    }
    request.set_validate_only(dry_run_);
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    const auto saved = client->Send(request);
    if (!saved.ok()) return ReportRefusal(saved.status(), source, session.console(), Kind::kWord);
    const std::string what = absl::StrCat(Kind::kWord, " ", Printable(saved->name()));
    session.Print(*saved,
                  dry_run_ ? absl::StrCat("The ", what, " would be accepted; nothing was stored\n")
                           : absl::StrCat("Saved ", what, ", revision ", saved->revision(), "\n"),
                  {.omit_defaults = true});
    return ExitCode::kSuccess;
  }

 private:
  std::string path_;
  bool dry_run_ = false;
};

template <typename Kind>
std::unique_ptr<Command> Make(Verb verb) {
  switch (verb) {
    case Verb::kList:
      return std::make_unique<ListDefinitionsCommand<Kind>>();
    case Verb::kGet:
      return std::make_unique<NamedCommand<Kind, typename Kind::Get>>();
    case Verb::kCreate:
      return std::make_unique<SaveCommand<Kind, typename Kind::Create>>();
    case Verb::kUpdate:
      return std::make_unique<SaveCommand<Kind, typename Kind::Update>>();
    case Verb::kDelete:
      break;
  }
  return std::make_unique<NamedCommand<Kind, typename Kind::Delete>>();
}

}  // namespace

std::unique_ptr<Command> MakeTemplate(Verb verb) { return Make<Templates>(verb); }

std::unique_ptr<Command> MakeEnvironment(Verb verb) { return Make<Environments>(verb); }

}  // namespace slipway::cli
