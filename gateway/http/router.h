#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gateway/http/path_template.h"
#include "gateway/http/types.h"

namespace slipway::gateway {

// Answers the exchange, now or later, or else returns an error for the site to word. `variables`
// are those of the path.
using Handler =
    std::function<absl::Status(const std::shared_ptr<Exchange>& exchange, const Fields& variables)>;

// Picks the handler for a method and a path. The order in which routes are added does not matter.
class Router {
 public:
  struct Match {
    // Null if the path is known, but not with this method.
    const Handler* handler = nullptr;
    Fields variables;
    // With no handler: the methods that the path has.
    std::vector<std::string> methods;
  };

  absl::Status Add(absl::string_view method, absl::string_view path_template, Handler handler);

  // NOT_FOUND for a path that no route has.
  absl::StatusOr<Match> Find(absl::string_view method, absl::string_view path) const;

 private:
  struct Route {
    std::string method;
    PathTemplate path;
    Handler handler;
  };

  std::vector<Route> routes_;
};

}  // namespace slipway::gateway
