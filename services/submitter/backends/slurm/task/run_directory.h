#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/base/attempt_key.h"
#include "services/submitter/supervisor/fields.h"
#include "services/submitter/supervisor/protocol.h"

// The files through which the submitter and the processes of an attempt's allocation talk.
//
// They may be on NFS. So each has one writer, is made before the job is submitted, and is opened
// anew for each reading. No lock is used: the claim is a link, which only one can make.
namespace slipway::submitter::slurm {

inline constexpr char kTaskProgram[] = "slipway-slurm-task";
// What Slurm and the batch script print.
inline constexpr char kOutputFile[] = "slurm.log";
// The signal before the time limit. NCCL may catch SIGUSR1.
inline constexpr int kWarningSignal = SIGUSR2;
inline constexpr char kWarningSignalName[] = "USR2";

// For pyxis: the values of its options, and the variables that an image must not override.
std::string ImageNameFile(size_t component);
inline constexpr char kMountsFile[] = "mounts";
inline constexpr char kContainerVariables[] = "CUDA_VISIBLE_DEVICES";
// Runs one of `programs` with the C library that lies beside it, since an image may have any.
std::vector<std::string> LoaderCommand(const std::string& programs, const std::string& program);
inline constexpr char kLoaderFile[] = "ld.so";

// What all of an attempt's processes need to know.
struct Manifest {
  AttemptKey key;
  std::string installation_id;
  // For each of Slurm's tasks: its replica's rank, and its component.
  std::vector<int> ranks;
  std::vector<int> components;
  // Those that Apptainer is to pull.
  std::vector<std::string> images;
  // Where the programs of the release that wrote this lie.
  std::string programs;
};

// The one run of one job that may start the attempt's replicas.
struct Claim {
  // Empty if the submitter has withdrawn the attempt, so that none may.
  std::string job_id;
  // How often Slurm had requeued the job.
  int restarts = 0;

  bool operator==(const Claim&) const = default;
};

// Why a task stopped its replica.
enum class Interruption { kNone = 0, kStopOrder = 1, kMemory = 2, kWarning = 3, kTermination = 4 };

// A replica's life so far: what its task has written, and has passed on from its supervisor.
struct TaskJournal {
  // Slurm's name of the node, and where its peers reach the replica.
  std::string node;
  std::string host;
  int port = 0;
  // Only one that came before the command's end.
  Interruption interruption = Interruption::kNone;
  // Why the replica can never start on this cluster.
  std::string refusal;
  Journal supervised;

  static std::string EncodeArrival(const std::string& node, const std::string& host, int port);
  static std::string EncodeInterruption(Interruption interruption);
  static std::string EncodeRefusal(absl::string_view why);
  static TaskJournal Decode(const std::string& bytes);
};

// What the batch script has written.
struct BatchJournal {
  // The image that it is pulling, or could not pull.
  std::string image;
  std::string pull_error;
  // It will start nothing more, and srun has returned.
  bool finished = false;

  static std::string EncodePulling(const std::string& image);
  static std::string EncodePullError(absl::string_view error);
  static std::string EncodeFinished();
};

class RunDirectory {
 public:
  explicit RunDirectory(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string PathOf(absl::string_view file) const;
  std::string OrderPath(int rank) const;
  std::string JournalPath(int rank) const;
  std::string NotesPath(int rank) const;
  // What its supervisor was given, for an exec.
  std::string InstructionsPath(int rank) const;
  std::string AnswerPath(int rank) const;
  std::string ImagePath(size_t number) const;
  std::string AddressesPath() const { return PathOf("addresses"); }
  std::string ProbePath() const { return PathOf("probe"); }
  std::string ManifestPath() const { return PathOf("manifest"); }
  std::string BatchPath() const { return PathOf("batch"); }

  // Makes the files that will grow. The manifest comes last, and shows that all else is there.
  absl::Status Complete(const Manifest& manifest) const;
  // NOT_FOUND if the directory is not complete.
  absl::StatusOr<Manifest> ReadManifest() const;

  // Returns whose it is now. An error leaves that open.
  absl::StatusOr<Claim> TryClaim(const Claim& claim) const;
  absl::StatusOr<std::optional<Claim>> ReadClaim() const;

  absl::Status OrderStop() const;
  // Also once the directory is gone: the attempt is then over, and the next may be running.
  bool IsStopOrdered() const;

  absl::StatusOr<TaskJournal> ReadTask(int rank) const;
  absl::StatusOr<BatchJournal> ReadBatch() const;
  // The end of kOutputFile.
  std::string ReadOutput() const;

 private:
  std::string path_;
};

// Makes or replaces a file, for its owner alone.
absl::Status PutFile(const std::string& path, absl::string_view bytes);
// Adds to one that exists. Other machines see it once this returns.
absl::Status AppendToFile(const std::string& path, absl::string_view bytes);

}  // namespace slipway::submitter::slurm
