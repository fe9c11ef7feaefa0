#include "services/experiment/store/sql/sqlite_backup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/sqlite/database.h"
#include "services/experiment/store/sql/schema.h"
#include "services/experiment/store/sql/sqlite_sql.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment {
namespace {

// A restored store that is ready to take the old one's place.
constexpr char kIncomingName[] = "/restoring.db";
constexpr const char* kFileSuffixes[] = {"", "-wal", "-shm"};
constexpr int kBackupBusyMillis = 5000;
constexpr unsigned kCopyBytes = 1 << 16;

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

// A new name beside `path`. What is left under it, SQLite's side files included, is removed.
class DraftFile {
 public:
  explicit DraftFile(const std::string& path) : path_(path + ".draft-" + RandomName(6)) {}
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    for (const char* suffix : kFileSuffixes) unlink((path_ + suffix).c_str());
  }

  const std::string& path() const { return path_; }

  absl::StatusOr<FileDescriptor> Create() const {
    FileDescriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file.valid()) return FileError("create", path_);
    return file;
  }

 private:
  const std::string path_;
};

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

absl::Status SyncPath(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() && fsync(file.get()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

absl::Status MoveDurably(const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(SyncPath(from));
  if (std::rename(from.c_str(), to.c_str()) != 0) return FileError("create", to);
  const std::string parent = std::filesystem::path(to).parent_path();
  return SyncPath(parent.empty() ? "." : parent);
}

absl::Status Compress(const std::string& source, const DraftFile& target) {
  const FileDescriptor input(open(source.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input.valid()) return FileError("read", source);
  RETURN_IF_ERROR(target.Create().status());
  GzipFile output(gzopen(target.path().c_str(), "wb1"), gzclose);
  if (output == nullptr) return FileError("write", target.path());
  std::vector<char> buffer(kCopyBytes);
  while (const ssize_t count = read(input.get(), buffer.data(), buffer.size())) {
    if (count < 0) return FileError("read", source);
    if (gzwrite(output.get(), buffer.data(), count) == 0) return FileError("write", target.path());
  }
  return gzclose(output.release()) == Z_OK ? absl::OkStatus() : FileError("write", target.path());
}

absl::Status NotABackup(const std::string& file) {
  return absl::InvalidArgumentError(
      absl::StrCat(file, " is not a backup of Slipway's store, as --backup-to writes them"));
}

absl::Status Decompress(const std::string& source, const DraftFile& target) {
  const GzipFile input(gzopen(source.c_str(), "rb"), gzclose);
  if (input == nullptr) return FileError("read", source);
  if (gzdirect(input.get()) != 0) return NotABackup(source);
  ASSIGN_OR_RETURN(const FileDescriptor output, target.Create());
  std::vector<char> buffer(kCopyBytes);
  for (int count = 0; (count = gzread(input.get(), buffer.data(), kCopyBytes)) > 0;) {
    RETURN_IF_ERROR(WriteAll(output.get(), absl::string_view(buffer.data(), count)));
  }
  int error = Z_OK;
  const char* words = gzerror(input.get(), &error);
  if (error == Z_OK) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the backup is damaged or cut short: ", words));
}

struct StoreFacts {
  std::string installation_id;
  int64_t epoch = 0;
  int64_t head = 0;
  int64_t experiments = 0;
};

// It changes nothing, whatever the file is.
absl::StatusOr<StoreFacts> InspectStore(const std::string& path) {
  try {
    const SQLite::Database database(path, SQLite::OPEN_READONLY);
    SQLite::Statement row(database, R"sql(SELECT
        (SELECT installation_id FROM leader),
        (SELECT epoch FROM leader),
        max((SELECT sequence FROM event_floor), coalesce((SELECT max(sequence) FROM events), 0)),
        (SELECT count(*) FROM experiments WHERE phase > 0))sql");
    row.executeStep();
    return StoreFacts{row.getColumn(0).getString(), row.getColumn(1).getInt64(),
                      row.getColumn(2).getInt64(), row.getColumn(3).getInt64()};
  } catch (const SQLite::Exception& error) {
    return absl::DataLossError(absl::StrCat("the store is unreadable: ", error.what()));
  }
}

// `file` is the backup that the database at `path` came out of.
absl::Status CheckBackup(const std::string& path, const std::string& file) {
  bool is_ours = false;
  try {
    SQLite::Database database(path, SQLite::OPEN_READONLY);
    is_ours = database.execAndGet("PRAGMA application_id").getInt() == kSqliteApplicationId;
    if (!is_ours) return NotABackup(file);
    if (const int version = database.execAndGet("PRAGMA user_version").getInt();
        version > LatestFormat()) {
      return absl::FailedPreconditionError(absl::StrCat(
          file, " has format version ", version, ", and this program reads up to ", LatestFormat(),
          "; restore it with the release that wrote it, or a later one"));
    }
    const std::string verdict = database.execAndGet("PRAGMA integrity_check(1)").getString();
    if (verdict == "ok") return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(file, " is damaged: ", verdict));
  } catch (const SQLite::Exception& error) {
    if (!is_ours) return NotABackup(file);
    return absl::DataLossError(absl::StrCat(file, " is damaged: ", error.what()));
  }
}

absl::StatusOr<StoreFacts> PrepareRestore(const std::string& path, const StoreFacts& replaced) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Sql> database, OpenSqliteSql(path));
  ASSIGN_OR_RETURN(StoreFacts backup, InspectStore(path));
  if (replaced.experiments > 0 && replaced.installation_id != backup.installation_id) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the backup is of installation ", backup.installation_id, ", and the store here is of ",
        replaced.installation_id, ", with experiments of its own; restore into another directory"));
  }
  absl::Status marked;
  RETURN_IF_ERROR(database->Write([&] {
    marked = tables::MarkRestored(*database, {.head = static_cast<uint64_t>(replaced.head),
                                              .epoch = static_cast<uint64_t>(replaced.epoch)});
  }));
  RETURN_IF_ERROR(marked);
  return backup;
}

// If it is interrupted, the next call gathers the rest in the same folder.
absl::StatusOr<std::string> MoveStoreAside(const std::string& directory) {
  const std::string folder = directory + "/replacing";
  RETURN_IF_ERROR(MakeDirectories(folder));
  for (const char* suffix : kFileSuffixes) {
    const std::string name = absl::StrCat("/", kSqliteFileName, suffix);
    if (PathExists(directory + name)) RETURN_IF_ERROR(MoveDurably(directory + name, folder + name));
  }
  if (rmdir(folder.c_str()) == 0) return "";
  std::string kept = absl::StrCat(
      directory, absl::FormatTime("/replaced-%Y%m%d-%H%M%S-", absl::Now(), absl::UTCTimeZone()),
      RandomName(4));
  RETURN_IF_ERROR(MoveDurably(folder, kept));
  return kept;
}

}  // namespace

absl::StatusOr<int64_t> BackUpSqliteStore(const std::string& directory, const std::string& file) {
  const std::string path = absl::StrCat(directory, "/", kSqliteFileName);
  if (access(path.c_str(), R_OK) != 0) return FileError("read the store", path);
  if (PathExists(file)) {
    return absl::AlreadyExistsError(absl::StrCat(file, " exists; name a new file"));
  }
  const DraftFile snapshot(file);
  RETURN_IF_ERROR(snapshot.Create().status());
  try {
    const SQLite::Database store(path, SQLite::OPEN_READONLY, kBackupBusyMillis);
    SQLite::Statement copy(store, "VACUUM INTO ?");
    copy.bind(1, snapshot.path());
    copy.exec();
  } catch (const SQLite::Exception& error) {
    return absl::UnavailableError(absl::StrCat("cannot copy ", path, ": ", error.what()));
  }
  RETURN_IF_ERROR(CheckBackup(snapshot.path(), path));
  ASSIGN_OR_RETURN(const StoreFacts facts, InspectStore(snapshot.path()));
  const DraftFile compressed(file);
  RETURN_IF_ERROR(Compress(snapshot.path(), compressed));
  RETURN_IF_ERROR(MoveDurably(compressed.path(), file));
  return facts.experiments;
}

absl::StatusOr<Restored> RestoreSqliteStore(const std::string& directory, const std::string& file) {
  if (struct stat owner = {};
      stat(directory.c_str(), &owner) == 0 && geteuid() == 0 && owner.st_uid != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        directory,
        " belongs to another user, who could not open root's files; restore as that user"));
  }
  ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory));
  const std::string path = absl::StrCat(directory, "/", kSqliteFileName);
  const std::string incoming = directory + kIncomingName;

  const DraftFile draft(incoming);
  RETURN_IF_ERROR(Decompress(file, draft));
  RETURN_IF_ERROR(CheckBackup(draft.path(), file));
  // A store that is missing or unreadable is what a restore is for.
  ASSIGN_OR_RETURN(const StoreFacts backup,
                   PrepareRestore(draft.path(), InspectStore(path).value_or(StoreFacts())));
  if (PathExists(draft.path() + "-wal")) {
    return absl::ResourceExhaustedError("cannot write the restored store; is the disk full?");
  }

  RETURN_IF_ERROR(MoveDurably(draft.path(), incoming));
  ASSIGN_OR_RETURN(std::string replaced, MoveStoreAside(directory));
  RETURN_IF_ERROR(MoveDurably(incoming, path));
  return Restored{backup.experiments, std::move(replaced)};
}

absl::Status RequireNoRestoreUnderWay(const std::string& directory) {
  if (!PathExists(directory + kIncomingName)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("a restore into ", directory, " was interrupted; run it again"));
}

}  // namespace slipway::experiment
