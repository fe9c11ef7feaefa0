#include "tools/cli/params.h"

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace slipway::cli {

absl::Status ReadParams(const std::vector<std::string>& words,
                        google::protobuf::Map<std::string, std::string>& params) {
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("\"", Abridge(word, 80),
                       "\" is not PARAMETER=VALUE; quote a value that has spaces, as in "
                       "command='python3 train.py'"));
    }
    const std::string name = word.substr(0, equals);
    if (!params.insert({name, word.substr(equals + 1)}).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("the parameter \"", Abridge(name, 80), "\" is given twice; keep one"));
    }
  }
  return absl::OkStatus();
}

}  // namespace slipway::cli
