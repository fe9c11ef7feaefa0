#include "services/submitter/supervisor/kernel_files.h"

#include <fcntl.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"

namespace slipway::submitter {

std::string ReadKernelFile(const std::string& path) {
  std::string text = ReadFile(path).value_or("");
  absl::StripAsciiWhitespace(&text);
  return text;
}

absl::Status WriteKernelFile(const std::string& path, absl::string_view text) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (file.valid() && write(file.get(), text.data(), text.size()) >= 0) return absl::OkStatus();
  return FileError("write", path);
}

std::optional<int64_t> NumberAfter(absl::string_view text, absl::string_view label) {
  absl::string_view previous;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    int64_t number = 0;
    if (previous == label && absl::SimpleAtoi(word, &number)) return number;
    previous = word;
  }
  return std::nullopt;
}

}  // namespace slipway::submitter
