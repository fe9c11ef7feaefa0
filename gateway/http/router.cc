#include "gateway/http/router.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway::gateway {

absl::Status Router::Add(absl::string_view method, absl::string_view path_template,
                         Handler handler) {
  ASSIGN_OR_RETURN(PathTemplate path, PathTemplate::Parse(path_template));
  routes_.push_back({std::string(method), std::move(path), std::move(handler)});
  return absl::OkStatus();
}

absl::StatusOr<Router::Match> Router::Find(absl::string_view method, absl::string_view path) const {
  ASSIGN_OR_RETURN(const Path parsed, Path::Parse(path));
  // A verb that some route has is never read as part of a variable.
  for (const bool with_verb : {true, false}) {
    const Route* best = nullptr;
    Fields best_variables;
    std::set<absl::string_view> methods;
    for (const Route& route : routes_) {
      if (route.path.has_verb() != with_verb) continue;
      std::optional<Fields> variables = route.path.Match(parsed);
      if (!variables) continue;
      methods.insert(route.method);
      if (route.method == method && (best == nullptr || route.path.Outranks(best->path))) {
        best = &route;
        best_variables = *std::move(variables);
      }
    }
    if (best != nullptr) return Match{&best->handler, std::move(best_variables)};
    if (!methods.empty()) {
      return Match{.methods = std::vector<std::string>(methods.begin(), methods.end())};
    }
  }
  return absl::NotFoundError(absl::StrCat("no route has the path ", Abridge(path, 200)));
}

}  // namespace slipway::gateway
