#include "services/submitter/backends/slurm/programs.h"

#include <link.h>

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/replace_file.h"
#include "common/base/stable_hash.h"
#include "common/base/status_macros.h"
#include "common/shell/programs.h"
#include "services/submitter/backends/slurm/task/run_directory.h"
#include "services/submitter/supervisor/host.h"

namespace slipway::submitter::slurm {
namespace {

// The name of each copy, to the path of its original.
using Originals = std::map<std::string, std::string>;

// For dl_iterate_phdr. The task links these and nothing else, and so does this process.
int AddIfOfCLibrary(dl_phdr_info* library, size_t /*size*/, void* originals) {
  const std::string name(shell::BaseName(library->dlpi_name));
  const bool is_loader = absl::StartsWith(name, "ld-") || absl::StartsWith(name, "ld64.");
  if (is_loader || name == "libc.so.6" || name == "libm.so.6") {
    (*static_cast<Originals*>(originals))[is_loader ? kLoaderFile : name] = library->dlpi_name;
  }
  return 0;
}

void RemoveUnused(const std::string& directory, const std::string& runs, const std::string& own) {
  std::set<std::string> used = {own};
  for (const std::string& name : ListDirectory(runs)) {
    const auto manifest = RunDirectory(absl::StrCat(runs, "/", name)).ReadManifest();
    if (manifest.ok()) used.insert(manifest->programs);
    if (!manifest.ok() && !absl::IsNotFound(manifest.status())) return;
  }
  for (const std::string& name : ListDirectory(directory)) {
    const std::string path = absl::StrCat(directory, "/", name);
    if (!used.contains(path)) RemoveDirectory(path).IgnoreError();
  }
}

}  // namespace

absl::StatusOr<std::string> InstallPrograms(const std::string& directory, const std::string& runs) {
  Originals originals;
  for (const char* program : {kTaskProgram, kSupervisorProgram}) {
    ASSIGN_OR_RETURN(originals[program], FindBesideSelf(program));
  }
  dl_iterate_phdr(AddIfOfCLibrary, &originals);
  std::map<std::string, std::string> contents;
  std::string sums;
  for (const auto& [name, path] : originals) {
    ASSIGN_OR_RETURN(contents[name], ReadFile(path));
    absl::StrAppend(&sums, StableHash(contents[name]), " ");
  }
  std::string own = absl::StrCat(directory, "/", absl::Hex(StableHash(sums), absl::kZeroPad8));
  RemoveUnused(directory, runs, own);
  RETURN_IF_ERROR(MakeDirectories(own));
  for (const auto& [name, bytes] : contents) {
    RETURN_IF_ERROR(ReplaceFile(absl::StrCat(own, "/", name), bytes, 0700));
  }
  return own;
}

}  // namespace slipway::submitter::slurm
