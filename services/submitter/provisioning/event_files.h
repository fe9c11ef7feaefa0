#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>

#include "absl/time/time.h"
#include "services/submitter/logs/curves.h"

namespace slipway::submitter::provisioning {

// The scalars in the TensorBoard event files under one job directory. A read takes up each file
// where the last left it. Not thread-safe.
class EventFiles {
 public:
  // Takes the open job directory. Files that began after `until` are left out.
  //
  // A series is named for its tag. Where folders such as "train" and "validation" both have a tag,
  // the folder goes in front. Folders with a digit in their name, such as "version_1", are taken
  // for turns of one run, of which the later goes on from the earlier.
  Curves Read(int directory, absl::Time until);

 private:
  struct File {
    ino_t inode = 0;
    // Where the next record begins.
    int64_t offset = 0;
    absl::Time start = absl::InfiniteFuture();
    bool is_damaged = false;
    Curves curves;
  };

  // False if `deadline` came first.
  static bool CatchUp(int directory, const std::string& path, absl::Time deadline, File& file);

  // By path.
  std::map<std::string, File> files_;
};

}  // namespace slipway::submitter::provisioning
