#pragma once

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "common/base/status_macros.h"
#include "common/client/client.h"

// Reads the lists that the server gives in pages.
namespace slipway::cli {

template <typename Request>
auto FetchPage(const Request& request, client::Client& client) {
  return client.Send(request);
}

inline auto FetchPage(const v1::ListExperimentsRequest& request, client::Client& client) {
  return client.List(request);
}

inline auto FetchPage(const v1::ListOutputsRequest& request, client::Client& client) {
  return client.ListOutputs(request);
}

// The response message of a list request.
template <typename Request>
using PageOf = typename decltype(FetchPage(std::declval<const Request&>(),
                                           std::declval<client::Client&>()))::value_type;

// Calls `on_page` with each page, in order.
template <typename Request, typename OnPage>
absl::Status ForEachPage(Request request, client::Client& client, const OnPage& on_page) {
  do {
    ASSIGN_OR_RETURN(PageOf<Request> page, FetchPage(request, client));
    request.set_page_token(page.next_page_token());
    on_page(page);
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

// Joins all pages.
template <typename Request>
absl::StatusOr<PageOf<Request>> ListWhole(const Request& request, client::Client& client) {
  PageOf<Request> all;
  RETURN_IF_ERROR(ForEachPage(request, client, [&all](const auto& page) { all.MergeFrom(page); }));
  all.clear_next_page_token();
  return all;
}

inline auto& ItemsOf(v1::ListExperimentsResponse& page) { return *page.mutable_experiments(); }
inline auto& ItemsOf(v1::ListSweepsResponse& page) { return *page.mutable_sweeps(); }

// Joins pages until there are `limit` items. The page token is set if more remain. Every other
// field is the first page's, so a watch from its sequence misses no change to any page.
template <typename Request>
absl::StatusOr<PageOf<Request>> ListUpTo(Request request, int limit, client::Client& client) {
  constexpr int kLargestPage = 1000;
  request.set_page_size(std::min(limit, kLargestPage));
  ASSIGN_OR_RETURN(PageOf<Request> all, FetchPage(request, client));
  while (!all.next_page_token().empty() && ItemsOf(all).size() < limit) {
    request.set_page_token(all.next_page_token());
    request.set_page_size(std::min(limit - ItemsOf(all).size(), kLargestPage));
    ASSIGN_OR_RETURN(PageOf<Request> page, FetchPage(request, client));
    for (auto& item : ItemsOf(page)) *ItemsOf(all).Add() = std::move(item);
    all.set_next_page_token(page.next_page_token());
  }
  return all;
}

}  // namespace slipway::cli
