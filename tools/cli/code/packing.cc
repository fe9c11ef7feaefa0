#include "tools/cli/code/packing.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <filesystem>
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/spec/snapshot.h"

namespace slipway::cli {
namespace {

struct CodeSizes {
  int64_t total = 0;
  int64_t most = -1;
  std::string largest;

  absl::Status Excess(const std::string& what) const {
    return absl::InvalidArgumentError(
        absl::StrCat("it holds ", what, "; the largest file is ", largest, ", with ", most,
                     " bytes. Name data, models and environments in .gitignore"));
  }
};

CodeSizes MeasureCode(const std::string& directory, const std::vector<std::string>& paths) {
  CodeSizes sizes;
  for (const std::string& path : paths) {
    struct stat about = {};
    lstat(absl::StrCat(directory, "/", path).c_str(), &about);
    sizes.total += about.st_size;
    if (about.st_size <= sizes.most) continue;
    sizes.most = about.st_size;
    sizes.largest = path;
  }
  return sizes;
}

absl::Status WriterFault(archive* writer) {
  return absl::InternalError(absl::NullSafeStringView(archive_error_string(writer)));
}

absl::Status PackOne(archive* writer, const std::string& directory, const std::string& path) {
  const std::string whole = absl::StrCat(directory, "/", path);
  struct stat about = {};
  if (lstat(whole.c_str(), &about) != 0) return FileError("read", whole);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), path.c_str());
  std::string contents;
  if (S_ISLNK(about.st_mode)) {
    std::error_code error;
    const std::string target = std::filesystem::read_symlink(whole, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + whole);
    archive_entry_copy_symlink(entry.get(), target.c_str());
    archive_entry_set_mode(entry.get(), AE_IFLNK | 0777);
  } else {
    ASSIGN_OR_RETURN(contents, ReadFile(whole));
    archive_entry_set_mode(entry.get(), AE_IFREG | ((about.st_mode & S_IXUSR) != 0 ? 0755 : 0644));
  }
  archive_entry_set_size(entry.get(), std::ssize(contents));
  if (archive_write_header(writer, entry.get()) != ARCHIVE_OK ||
      archive_write_data(writer, contents.data(), contents.size()) < 0) {
    return WriterFault(writer);
  }
  return absl::OkStatus();
}

// Fails once the archive is too large, so that no more is compressed.
la_ssize_t AppendPacked(archive* /*writer*/, void* sink, const void* bytes, size_t size) {
  auto& packed = *static_cast<std::string*>(sink);
  packed.append(static_cast<const char*>(bytes), size);
  return std::ssize(packed) > kMaxSnapshotBytes ? -1 : static_cast<la_ssize_t>(size);
}

absl::Status PackAll(const std::string& directory, const std::vector<std::string>& paths,
                     std::string& packed) {
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  // Unlike pax, it keeps a name's bytes whatever the locale.
  archive_write_set_format_gnutar(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_filter_option(writer.get(), "gzip", "timestamp", nullptr);
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  if (archive_write_open(writer.get(), &packed, nullptr, AppendPacked, nullptr) != ARCHIVE_OK) {
    return WriterFault(writer.get());
  }
  for (const std::string& path : paths) RETURN_IF_ERROR(PackOne(writer.get(), directory, path));
  if (archive_write_close(writer.get()) != ARCHIVE_OK) return WriterFault(writer.get());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> PackCode(const std::string& directory,
                                     const std::vector<std::string>& paths) {
  if (paths.empty())
    return absl::InvalidArgumentError("it holds no file that git would not ignore");
  const CodeSizes sizes = MeasureCode(directory, paths);
  if (std::ssize(paths) > kMaxSnapshotEntries) {
    return sizes.Excess(absl::StrCat("more than ", kMaxSnapshotEntries, " files"));
  }
  if (sizes.total > kMaxUnpackedSnapshotBytes) {
    return sizes.Excess(absl::StrCat("more than ", kMaxUnpackedSnapshotBytes >> 20, " MiB"));
  }
  std::string packed;
  const absl::Status status = PackAll(directory, paths, packed);
  if (std::ssize(packed) > kMaxSnapshotBytes) {
    return sizes.Excess(absl::StrCat("more than ", kMaxSnapshotBytes >> 20, " MiB, compressed"));
  }
  RETURN_IF_ERROR(status);
  return packed;
}

}  // namespace slipway::cli
