#pragma once

#include <sys/resource.h>

#include <optional>
#include <vector>

#include "services/submitter/supervisor/fields.h"

namespace slipway::submitter {

// What a command would have inherited from the shell that submitted it. Whatever is not set comes
// from the server.
struct ProcessSettings {
  struct Limit {
    int resource = 0;
    rlimit values = {};
  };

  std::optional<int> umask;
  std::optional<int> niceness;
  std::vector<int> cpus;
  std::vector<Limit> limits;

  void AddTo(Fields& fields) const;
  static ProcessSettings From(const Fields& fields);

  // To the calling process, as far as it is allowed. Users learn of the rest when they submit.
  void Apply() const;
};

}  // namespace slipway::submitter
