#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "common/spec/frameworks/group.h"

// `accelerate launch` reads no variable that describes a job, and overwrites those that Accelerate
// itself reads. So it is given flags. They come before the user's own, which therefore win.
namespace slipway::submitter {

struct AccelerateFlags {
  // How many words of the command come before them.
  size_t position = 0;
  // For a shell: they refer to the replica's variables.
  std::string text;
};

// Nothing unless the command launches Accelerate in a PyTorch job of several processes.
std::optional<AccelerateFlags> FlagsForAccelerate(const Group& group, const Role& role,
                                                  absl::Span<const absl::string_view> words);

// One line of bash that does the same in the scripts that a `cmd` runs. Empty if none is needed.
std::string ExportAccelerateFunction(const Group& group, const Role& role);

}  // namespace slipway::submitter
