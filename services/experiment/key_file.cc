#include "services/experiment/key_file.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"

namespace slipway::experiment {

absl::StatusOr<Keyring> LoadKeyring(const KeySources& sources) {
  constexpr size_t kShortestKey = 32;
  const std::string path = sources.file.empty() ? sources.data_dir + "/key" : sources.file;
  absl::StatusOr<std::string> text = ReadFile(path);
  if (sources.file.empty() && absl::IsNotFound(text.status())) {
    if (sources.has_replicas) {
      log::Warning(
          "secrets are encrypted under the root token; set --key-file before changing that");
      return Keyring({sources.root_token});
    }
    text = ReadOrCreateToken(path);
  }
  if (!text.ok()) {
    return absl::FailedPreconditionError(absl::StrCat("--key-file: ", text.status().message()));
  }
  std::vector<std::string> words = absl::StrSplit(absl::StripPrefix(*text, "\uFEFF"),
                                                  absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (words.empty() || words.front().size() < kShortestKey) {
    return absl::FailedPreconditionError(
        absl::StrCat("--key-file: ", path, " must begin with a random word of at least ",
                     kShortestKey, " characters, such as `openssl rand -hex 32` prints"));
  }
  words.push_back(sources.root_token);
  return Keyring(words);
}

}  // namespace slipway::experiment
