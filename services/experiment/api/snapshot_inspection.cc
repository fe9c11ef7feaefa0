#include "services/experiment/api/snapshot_inspection.h"

#include <archive.h>
#include <archive_entry.h>
#include <openssl/sha.h>

#include <algorithm>
#include <memory>
#include <set>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/snapshot.h"
#include "common/spec/violations.h"

namespace slipway::experiment {
namespace {

// A link could lead an entry below it out of the directory, so only directories may have any.
class EntryPaths {
 public:
  absl::Status Add(archive_entry* entry) {
    const absl::string_view path = absl::NullSafeStringView(archive_entry_pathname(entry));
    const auto refuse = [path](const char* fault) {
      return BadRequest("archive", absl::StrCat("\"", Abridge(path, 200), "\" ", fault));
    };
    const mode_t type = archive_entry_filetype(entry);
    if (archive_entry_hardlink(entry) != nullptr) {
      return refuse("is a hard link; pack it with tar --hard-dereference");
    }
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
      return refuse("is not a file, a directory or a symbolic link");
    }
    if (path.size() > kMaxPathBytes) return refuse("is a path of more than 1,024 bytes");
    std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
    std::erase(parts, ".");
    if (absl::StartsWith(path, "/") || std::ranges::count(parts, "..") > 0) {
      return refuse("leads out of the directory");
    }
    std::string prefix;
    for (const absl::string_view part : parts) {
      if (leaves_.contains(prefix)) return refuse("lies below a file or a link");
      absl::StrAppend(&prefix, "/", part);
    }
    if (leaves_.contains(prefix)) return refuse("is in the archive twice");
    if (type != AE_IFDIR) leaves_.insert(prefix);
    return absl::OkStatus();
  }

  int leaves() const { return static_cast<int>(leaves_.size()); }

 private:
  static constexpr size_t kMaxPathBytes = 1024;

  std::set<std::string> leaves_;
};

std::string Sha256Of(const std::string& bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

}  // namespace

absl::StatusOr<v1::Snapshot> InspectArchive(const std::string& bytes) {
  if (std::ssize(bytes) > kMaxSnapshotBytes) {
    return BadRequest("archive", absl::StrCat("is larger than ", kMaxSnapshotBytes >> 20, " MiB"));
  }
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                      archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_gzip(reader.get());
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK ||
      archive_filter_count(reader.get()) != 2) {
    return BadRequest("archive", "is not a tar file in gzip; `tar -cz -C DIR .` makes one");
  }
  v1::Snapshot snapshot;
  EntryPaths paths;
  for (int entries = 1;; ++entries) {
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(reader.get(), &entry);
    if (outcome == ARCHIVE_EOF) break;
    // A warning is about a name that is not ASCII, whose bytes are there all the same.
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN) {
      const absl::string_view words = absl::NullSafeStringView(archive_error_string(reader.get()));
      return BadRequest("archive", "is damaged: " + Abridge(words, 200));
    }
    RETURN_IF_ERROR(paths.Add(entry));
    if (entries > kMaxSnapshotEntries) {
      return BadRequest("archive", absl::StrCat("has more than ", kMaxSnapshotEntries, " entries"));
    }
    // Headers can be as large as files.
    const int64_t size = archive_entry_size(entry);
    if (size > kMaxUnpackedSnapshotBytes - snapshot.size() ||
        archive_filter_bytes(reader.get(), 0) > 2 * kMaxUnpackedSnapshotBytes) {
      return BadRequest("archive", absl::StrCat("unpacks to more than ",
                                                kMaxUnpackedSnapshotBytes >> 20, " MiB"));
    }
    snapshot.set_size(snapshot.size() + size);
  }
  if (paths.leaves() == 0) return BadRequest("archive", "holds no files");
  snapshot.set_files(paths.leaves());
  snapshot.set_id(Sha256Of(bytes));
  return snapshot;
}

}  // namespace slipway::experiment
