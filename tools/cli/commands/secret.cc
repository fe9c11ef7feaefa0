#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "tools/cli/output/table.h"
#include "tools/cli/paging.h"
#include "tools/cli/scoped.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"

namespace slipway::cli {
namespace {

// The value is never an argument, which other users and the shell's history would see.
absl::StatusOr<std::string> ReadSecretValue(const std::string& path) {
  if (path.empty() && isatty(STDIN_FILENO) != 0) {
    const char* typed = getpass("Value: ");
    return std::string(absl::NullSafeStringView(typed));
  }
  ASSIGN_OR_RETURN(const std::string text, ReadSpec(path.empty() ? "-" : path));
  const absl::string_view whole = absl::StripPrefix(text, "\uFEFF");
  // An editor, or echo, ends one line so. A key of several lines may need its last.
  const absl::string_view line = absl::StripSuffix(absl::StripSuffix(whole, "\n"), "\r");
  return std::string(absl::StrContains(line, '\n') ? whole : line);
}

class SetSecretCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    AddScopedName(create_, arguments);
    arguments.push_back({.names = "--from-file",
                         .value = &path_,
                         .help = "A file with the value; default: standard input",
                         .value_name = "FILE",
                         .is_path = true});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(*create_.mutable_value(), ReadSecretValue(path_));
    if (!IsUtf8(create_.value())) {
      return absl::InvalidArgumentError(
          "the value is not UTF-8 text; save it as that, or encode it with base64");
    }
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    absl::StatusOr<v1::Secret> secret = client->Send(create_);
    if (absl::IsAlreadyExists(secret.status())) {
      v1::UpdateSecretRequest update;
      update.set_name(create_.name());
      update.set_namespace_(create_.namespace_());
      update.set_value(create_.value());
      secret = client->Send(update);
    }
    RETURN_IF_ERROR(secret.status());
    session.Print(*secret, Printable(absl::StrCat("Set ", secret->name(), " in namespace ",
                                                  secret->namespace_())) +
                               "\n");
    return ExitCode::kSuccess;
  }

 private:
  v1::CreateSecretRequest create_;
  std::string path_;
};

class ListSecretsCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListSecretsResponse list, ListWhole(request_, *client));
    const View view = session.view();
    Table table({"NAMESPACE", "NAME", "OWNER", "SET"});
    for (const v1::Secret& secret : list.secrets()) {
      table.Add({{secret.namespace_()},
                 {secret.name()},
                 {secret.owner()},
                 {ClockTime(FromProto(secret.update_time()), view.now)}});
    }
    session.Print(list, list.secrets().empty() ? "No secrets.\n" : table.Render(view.paint));
    return ExitCode::kSuccess;
  }

 private:
  v1::ListSecretsRequest request_;
};

}  // namespace

std::unique_ptr<Command> MakeSecretSet() { return std::make_unique<SetSecretCommand>(); }
std::unique_ptr<Command> MakeSecretList() { return std::make_unique<ListSecretsCommand>(); }

std::unique_ptr<Command> MakeSecretDelete() {
  return std::make_unique<DeleteScopedCommand<v1::DeleteSecretRequest>>();
}

}  // namespace slipway::cli
