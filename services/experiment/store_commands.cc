#include "services/experiment/store_commands.h"

#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/host_claim.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/move_to_postgres.h"
#include "services/experiment/store/sql/postgres_store.h"
#include "services/experiment/store/sql/sqlite_backup.h"

namespace slipway::experiment {
namespace {

absl::StatusOr<std::string> RunStoreCommand(const StoreCommands& commands,
                                            const std::string& data_dir, absl::string_view url) {
  const std::array given = {!commands.backup_to.empty(), !commands.restore_from.empty(),
                            !commands.move_to.empty(), commands.mark_restored};
  if (commands.mark_restored) {
    if (!absl::StartsWith(url, "postgres") || std::ranges::count(given, true) > 1) {
      return absl::InvalidArgumentError(
          "--mark-restored goes with --database postgresql://... alone; --restore-from marks the "
          "embedded store by itself");
    }
    RETURN_IF_ERROR(MarkPostgresRestored(std::string(url)));
    return "marked the database as restored\n";
  }
  if (std::ranges::count(given, true) > 1) {
    return absl::InvalidArgumentError("give only one of --backup-to, --restore-from and --move-to");
  }
  if (!url.empty() && (!absl::ConsumePrefix(&url, "sqlite://") || url.empty())) {
    return absl::InvalidArgumentError(
        "--database: only the embedded store is backed up, restored and moved this way; for "
        "PostgreSQL, "
        "use its own tools");
  }
  RETURN_IF_ERROR(HostClaim::RequireNoOtherHost(data_dir));
  const std::string directory = url.empty() ? data_dir + "/experiment" : std::string(url);
  if (!commands.move_to.empty()) {
    if (!absl::StartsWith(commands.move_to, "postgres")) {
      return absl::InvalidArgumentError("--move-to: write postgresql://USER@HOST:PORT/DATABASE");
    }
    ASSIGN_OR_RETURN(const int64_t experiments, MoveToPostgres(directory, commands.move_to));
    return absl::StrCat("moved ", directory, " to PostgreSQL\nexperiments: ", experiments,
                        "\nstart the server with that URL as --database, and with the same key\n");
  }
  if (!commands.backup_to.empty()) {
    ASSIGN_OR_RETURN(const int64_t experiments, BackUpSqliteStore(directory, commands.backup_to));
    return absl::StrCat("backed up ", directory, " to ", commands.backup_to,
                        "\nexperiments: ", experiments, "\n");
  }
  ASSIGN_OR_RETURN(const Restored restored, RestoreSqliteStore(directory, commands.restore_from));
  std::string report = absl::StrCat("restored ", directory, " from ", commands.restore_from,
                                    "\nexperiments: ", restored.experiments, "\n");
  if (!restored.replaced.empty()) {
    absl::StrAppend(&report, "the store that it replaced is in ", restored.replaced, "\n");
  }
  return report;
}

}  // namespace

void StoreCommands::AddTo(Flags& flags) {
  flags.Add("backup-to", backup_to,
            "Write a backup of the embedded store to this new file, and exit; a server may be "
            "running");
  flags.Add("restore-from", restore_from,
            "Replace the embedded store with this backup, and exit; stop the server first");
  flags.Add("move-to", move_to,
            "Move the embedded store to this empty PostgreSQL database, and exit; stop the server "
            "first");
  flags.Add("mark-restored", mark_restored,
            "Tell a PostgreSQL store that it has been restored, and exit; do so before any server "
            "starts on it");
}

int StoreCommands::Run(const std::string& data_dir, const std::string& database) const {
  const absl::StatusOr<std::string> report = RunStoreCommand(*this, data_dir, database);
  if (!report.ok()) {
    std::cerr << "error: " << report.status().message() << '\n';
    return 1;
  }
  std::cout << *report;
  return 0;
}

}  // namespace slipway::experiment
