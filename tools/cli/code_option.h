#pragma once

#include <string>

#include "absl/status/status.h"
#include "tools/cli/session.h"

namespace slipway::cli {

// --code DIR.
class CodeOption {
 public:
  void AddTo(Arguments& arguments);

  bool given() const { return !directory_.empty(); }

  // If it is given, uploads the directory and adds the override that names its snapshot.
  absl::Status Apply(client::Client& client, Console& console,
                     google::protobuf::RepeatedPtrField<std::string>& overrides) const;

 private:
  std::string directory_;
};

// The override that gives a spec this snapshot, in place of any other code.
std::string SnapshotOverride(const std::string& id);

}  // namespace slipway::cli
