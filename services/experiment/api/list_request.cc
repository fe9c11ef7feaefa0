#include "services/experiment/api/list_request.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/stable_hash.h"
#include "common/base/status_macros.h"
#include "common/spec/violations.h"

namespace slipway::experiment {
namespace {

constexpr int kDefaultPageSize = 50;
constexpr int kMaxPageSize = 1000;

}  // namespace

absl::StatusOr<ListQuery> ToQuery(const Caller& caller, const v1::ListExperimentsRequest& request) {
  if (request.page_size() < 0) {
    return BadRequest("pageSize", absl::StrCat(request.page_size(), " is negative"));
  }
  if (!v1::Phase_IsValid(request.phase())) {
    return BadRequest("phase", absl::StrCat(request.phase(), " is not a phase"));
  }
  ListQuery query{
      .name = request.name(),
      .owner = request.owner(),
      .tag = request.tag(),
      .phase = request.phase(),
      .limit =
          request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize),
  };
  ASSIGN_OR_RETURN(const auto visible, caller.Confine(request.namespace_()));
  if (visible.size() == 1) query.name_space = visible.front();
  if (visible.size() > 1) query.name_spaces = visible;
  if (request.page_token().empty()) return query;

  std::string token;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &token) ||
      !absl::SimpleAtoi(token.substr(0, token.find(':')), &query.cursor) ||
      PageToken(query, query.cursor) != request.page_token()) {
    return BadRequest("pageToken", "it is not the nextPageToken of a list with these filters");
  }
  return query;
}

std::string PageToken(const ListQuery& query, uint64_t cursor) {
  const std::string filters = absl::StrCat(cursor, "\n", query.name_space, "\n", query.name, "\n",
                                           query.owner, "\n", query.tag, "\n", query.phase);
  return absl::WebSafeBase64Escape(absl::StrCat(cursor, ":", absl::Hex(StableHash(filters))));
}

}  // namespace slipway::experiment
