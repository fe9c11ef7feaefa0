#include "services/submitter/backends/slurm/task/run_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter::slurm {
namespace {

constexpr int kManifestVersion = 1;
constexpr char kWithdrawn[] = "withdrawn";

// NFS sends the bytes when the file is closed, and only then tells of a full disk.
absl::Status WriteAndClose(const std::string& path, int flags, absl::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0600);
  if (file < 0) return FileError("open", path);
  const off_t size = lseek(file, 0, SEEK_END);
  absl::Status status;
  if (!WriteAll(file, bytes).ok()) {
    status = FileError("write", path);
    // Half of a field would spoil the one that follows it.
    if (ftruncate(file, size) != 0) status.Update(FileError("shorten", path));
  }
  if (close(file) != 0) status.Update(FileError("write", path));
  return status;
}

std::vector<int> NumbersOf(const Fields& fields, absl::string_view name) {
  std::vector<int> numbers;
  for (const std::string& text : fields.All(name)) {
    if (int number = 0; absl::SimpleAtoi(text, &number)) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

absl::Status PutFile(const std::string& path, absl::string_view bytes) {
  return WriteAndClose(path, O_CREAT | O_TRUNC, bytes);
}

absl::Status AppendToFile(const std::string& path, absl::string_view bytes) {
  return WriteAndClose(path, O_APPEND, bytes);
}

std::string ImageNameFile(size_t component) { return absl::StrCat("image-", component); }

std::vector<std::string> LoaderCommand(const std::string& programs, const std::string& program) {
  return {absl::StrCat(programs, "/", kLoaderFile), "--library-path", programs,
          absl::StrCat(programs, "/", program)};
}

std::string TaskJournal::EncodeArrival(const std::string& node, const std::string& host, int port) {
  return Fields().Add("node", node).Add("host", host).Add("port", port).bytes();
}

std::string TaskJournal::EncodeInterruption(Interruption interruption) {
  return Fields().Add("interruption", static_cast<int>(interruption)).bytes();
}

std::string TaskJournal::EncodeRefusal(absl::string_view why) {
  return Fields().Add("refusal", why).bytes();
}

TaskJournal TaskJournal::Decode(const std::string& bytes) {
  const Fields fields(bytes);
  return {.node = fields.Text("node"),
          .host = fields.Text("host"),
          .port = static_cast<int>(fields.Number("port")),
          .interruption = static_cast<Interruption>(fields.Number("interruption")),
          .refusal = fields.Text("refusal"),
          .supervised = Journal::Decode(bytes)};
}

std::string BatchJournal::EncodePulling(const std::string& image) {
  return Fields().Add("image", image).bytes();
}

std::string BatchJournal::EncodePullError(absl::string_view error) {
  return Fields().Add("pull_error", error).bytes();
}

std::string BatchJournal::EncodeFinished() { return Fields().Add("finished", 1).bytes(); }

std::string RunDirectory::PathOf(absl::string_view file) const {
  return absl::StrCat(path_, "/", file);
}

std::string RunDirectory::OrderPath(int rank) const { return PathOf(absl::StrCat(rank, ".order")); }

std::string RunDirectory::JournalPath(int rank) const {
  return PathOf(absl::StrCat(rank, ".journal"));
}

std::string RunDirectory::NotesPath(int rank) const { return PathOf(absl::StrCat(rank, ".notes")); }

std::string RunDirectory::InstructionsPath(int rank) const {
  return PathOf(absl::StrCat(rank, ".instructions"));
}

std::string RunDirectory::AnswerPath(int rank) const {
  return PathOf(absl::StrCat(rank, ".answer"));
}

std::string RunDirectory::ImagePath(size_t number) const {
  return PathOf(absl::StrCat("image-", number, ".sif"));
}

absl::Status RunDirectory::Complete(const Manifest& manifest) const {
  for (const std::string& path :
       {AddressesPath(), BatchPath(), ProbePath(), PathOf("stop"), PathOf(kOutputFile)}) {
    RETURN_IF_ERROR(PutFile(path, ""));
  }
  Fields fields;
  fields.Add("experiment", manifest.key.experiment_id)
      .Add("attempt", manifest.key.attempt)
      .Add("installation", manifest.installation_id)
      .AddAll("image", manifest.images)
      .Add("programs", manifest.programs);
  for (const int component : manifest.components) fields.Add("component", component);
  for (const int rank : manifest.ranks) {
    fields.Add("rank", rank);
    RETURN_IF_ERROR(PutFile(JournalPath(rank), ""));
    RETURN_IF_ERROR(PutFile(AnswerPath(rank), ""));
  }
  return PutFile(ManifestPath(), fields.Add("version", kManifestVersion).bytes());
}

absl::StatusOr<Manifest> RunDirectory::ReadManifest() const {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(ManifestPath()));
  const Fields fields(std::move(bytes));
  if (fields.Number("version") == 0) return absl::NotFoundError(path_ + " is not complete");
  return Manifest{.key = {fields.Text("experiment"), static_cast<int>(fields.Number("attempt"))},
                  .installation_id = fields.Text("installation"),
                  .ranks = NumbersOf(fields, "rank"),
                  .components = NumbersOf(fields, "component"),
                  .images = fields.All("image"),
                  .programs = fields.Text("programs")};
}

// Whatever symlink says, the link tells: NFS may repeat the call, and refuse the repetition.
absl::StatusOr<Claim> RunDirectory::TryClaim(const Claim& claim) const {
  const std::string text =
      claim.job_id.empty() ? kWithdrawn : absl::StrCat(claim.job_id, ".", claim.restarts);
  absl::Status made = symlink(text.c_str(), PathOf("claim").c_str()) == 0
                          ? absl::OkStatus()
                          : FileError("create", PathOf("claim"));
  if (made.ok()) return claim;
  ASSIGN_OR_RETURN(std::optional<Claim> holder, ReadClaim());
  if (holder) return *std::move(holder);
  return made;
}

absl::StatusOr<std::optional<Claim>> RunDirectory::ReadClaim() const {
  // Opening the directory makes NFS forget that the link was missing.
  const FileDescriptor directory(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory.valid()) return FileError("open", path_);
  std::array<char, 64> buffer;
  const ssize_t size = readlinkat(directory.get(), "claim", buffer.data(), buffer.size());
  if (size < 0 && errno == ENOENT) return std::nullopt;
  if (size < 0) return FileError("read", PathOf("claim"));
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(absl::string_view(buffer.data(), size), '.');
  Claim claim;
  if (absl::SimpleAtoi(parts.second, &claim.restarts)) claim.job_id = parts.first;
  return claim;
}

absl::Status RunDirectory::OrderStop() const { return AppendToFile(PathOf("stop"), "\n"); }

bool RunDirectory::IsStopOrdered() const {
  const absl::StatusOr<std::string> order = ReadFile(PathOf("stop"));
  return order.ok() ? !order->empty() : absl::IsNotFound(order.status());
}

absl::StatusOr<TaskJournal> RunDirectory::ReadTask(int rank) const {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(JournalPath(rank)));
  return TaskJournal::Decode(bytes);
}

absl::StatusOr<BatchJournal> RunDirectory::ReadBatch() const {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(BatchPath()));
  const Fields fields(std::move(bytes));
  return BatchJournal{fields.Last("image"), fields.Text("pull_error"),
                      fields.Number("finished") != 0};
}

std::string RunDirectory::ReadOutput() const {
  constexpr off_t kMostBytes = 64 << 10;
  const FileDescriptor file(open(PathOf(kOutputFile).c_str(), O_RDONLY | O_CLOEXEC));
  const off_t start = std::max<off_t>(0, lseek(file.get(), 0, SEEK_END) - kMostBytes);
  std::string bytes(kMostBytes, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(file.get(), bytes.data(), bytes.size(), start)));
  return bytes;
}

}  // namespace slipway::submitter::slurm
