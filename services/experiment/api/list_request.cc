#include "services/experiment/api/list_request.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/stable_hash.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/spec/violations.h"

namespace slipway::experiment {
namespace {

constexpr int kDefaultPageSize = 50;
constexpr int kMaxPageSize = 1000;
constexpr char kCursorPurpose[] = "page token";

absl::Status ReadOrder(const std::string& text, ListQuery& query) {
  // The name of a series may hold spaces.
  if (absl::string_view metric = absl::StripAsciiWhitespace(text);
      absl::ConsumePrefix(&metric, "metrics.") && !metric.empty()) {
    query.descending = absl::ConsumeSuffix(&metric, " desc");
    if (!query.descending) absl::ConsumeSuffix(&metric, " asc");
    query.metric = std::string(absl::StripAsciiWhitespace(metric));
    if (!query.metric.empty()) return absl::OkStatus();
  }
  const std::vector<absl::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  if (words.empty()) return absl::OkStatus();
  query.descending = words.size() > 1 && words[1] == "desc";
  const bool has_direction = query.descending || (words.size() > 1 && words[1] == "asc");
  const absl::string_view field = words.size() == (has_direction ? 2 : 1) ? words[0] : "";
  if (field == "endTime" || field == "end_time") {
    query.order = ListOrder::kEndTime;
  } else if (field == "name") {
    query.order = ListOrder::kName;
  } else if (field != "createTime" && field != "create_time") {
    return BadRequest(
        "orderBy", absl::StrCat(Quote(text), " cannot be served; write one of ",
                                "createTime, endTime, name and metrics.NAME, and then \"desc\" to "
                                "descend"));
  }
  return absl::OkStatus();
}

void RequireEquality(Filter::Field field, const std::string& text, Filter& filter) {
  if (!text.empty()) filter.operands.push_back(Filter::Equals(field, text));
}

// Refuses a query whose cost would grow with the store.
absl::Status RequireIndex(const ListQuery& query) {
  const Filter& filter = query.filter;
  if (filter.empty()) return absl::OkStatus();
  if (query.order == ListOrder::kEndTime) {
    if (RangeOf(filter, Filter::Field::kEndTime).is_bounded()) return absl::OkStatus();
    return BadRequest("orderBy",
                      "endTime goes with no filter, or one that bounds endTime, as in `... AND "
                      "endTime > 2030-01-31`; or order by createTime");
  }
  if (query.order == ListOrder::kName) {
    if (!NamePrefixOf(filter).empty()) return absl::OkStatus();
    return BadRequest("orderBy",
                      "name goes with no filter, or one that fixes the name's start, as in `... "
                      "AND name = \"run-*\"`; or order by createTime");
  }
  if (IndexedPart(filter) || RangeOf(filter, Filter::Field::kCreateTime).is_bounded()) {
    return absl::OkStatus();
  }
  return BadRequest(
      "filter",
      "no index serves it. Add, with AND, a bound on createTime, or an = with no * on "
      "a label, tags, phase, reason, owner, target, name, namespace or id. A bound on "
      "endTime, or a name's start, is served in the order of that field (orderBy)");
}

std::string EncodePageToken(const v1::ListExperimentsRequest& request, const ListCursor& cursor) {
  const std::string filters = absl::StrCat(
      cursor.ordinal, "\n", request.namespace_(), "\n", request.name(), "\n", request.owner(), "\n",
      request.tag(), "\n", request.phase(), request.filter(), request.order_by(), cursor.key);
  return absl::WebSafeBase64Escape(absl::StrCat(cursor.ordinal, ":", absl::Hex(StableHash(filters)),
                                                cursor.key.empty() ? "" : ":", cursor.key));
}

absl::StatusOr<ListCursor> ReadPageToken(const v1::ListExperimentsRequest& request,
                                         const Keyring& keyring) {
  std::string token;
  ListCursor cursor;
  if (absl::WebSafeBase64Unescape(request.page_token(), &token)) {
    const std::vector<std::string> parts = absl::StrSplit(token, absl::MaxSplits(':', 2));
    if (parts.size() > 2) cursor.key = parts[2];
    constexpr int64_t kPastAnyOrdinal = int64_t{1} << 62;
    if (absl::SimpleAtoi(parts[0], &cursor.ordinal) && cursor.ordinal >= 0 &&
        cursor.ordinal < kPastAnyOrdinal &&
        EncodePageToken(request, cursor) == request.page_token()) {
      if (cursor.key.empty()) return cursor;
      if (const auto key = keyring.Open(kCursorPurpose, cursor.key); key.ok())
        return ListCursor{cursor.ordinal, *key};
    }
  }
  return BadRequest("pageToken", "it is not the nextPageToken of a list with these filters");
}

}  // namespace

absl::Status CheckView(v1::View view) {
  if (v1::View_IsValid(view)) return absl::OkStatus();
  return BadRequest("view", absl::StrCat(view, " is not a view"));
}

absl::StatusOr<ListQuery> ToQuery(const Caller& caller, const v1::ListExperimentsRequest& request,
                                  const Keyring& keyring) {
  if (request.page_size() < 0) {
    return BadRequest("pageSize", absl::StrCat(request.page_size(), " is negative"));
  }
  if (!v1::Phase_IsValid(request.phase())) {
    return BadRequest("phase", absl::StrCat(request.phase(), " is not a phase"));
  }
  RETURN_IF_ERROR(CheckView(request.view()));
  ListQuery query{
      .may_end_early = !request.filter().empty() || !request.order_by().empty(),
      .view = request.view(),
      .limit =
          request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize),
  };
  RETURN_IF_ERROR(ReadOrder(request.order_by(), query));
  ASSIGN_OR_RETURN(const auto visible, caller.Confine(request.namespace_()));
  ASSIGN_OR_RETURN(Filter written, ParseFilter(request.filter(), FilterOver::kExperiments));
  Filter& all = query.filter;
  if (!written.empty()) all.operands.push_back(std::move(written));
  RequireEquality(Filter::Field::kName, request.name(), all);
  RequireEquality(Filter::Field::kTag, request.tag(), all);
  RequireEquality(Filter::Field::kOwner, request.owner(), all);
  if (request.phase() != v1::PHASE_UNSPECIFIED) {
    all.operands.push_back(Filter::Equals(Filter::Field::kPhase, request.phase()));
  }
  const bool by_creation = query.order == ListOrder::kCreation;
  if (by_creation) RequireEquality(Filter::Field::kNamespace, request.namespace_(), all);
  // What is served does not depend on who asks.
  RETURN_IF_ERROR(RequireIndex(query));
  if (!visible.empty() && (request.namespace_().empty() || !by_creation)) {
    Filter& any = all.operands.emplace_back(Filter{Filter::Kind::kOr});
    for (const std::string& name : visible) RequireEquality(Filter::Field::kNamespace, name, any);
  }
  if (!request.page_token().empty()) {
    ASSIGN_OR_RETURN(query.cursor, ReadPageToken(request, keyring));
  }
  return query;
}

std::string PageToken(const v1::ListExperimentsRequest& request, ListCursor cursor,
                      const Keyring& keyring) {
  if (!cursor.key.empty()) cursor.key = keyring.Seal(kCursorPurpose, cursor.key);
  return EncodePageToken(request, cursor);
}

}  // namespace slipway::experiment
