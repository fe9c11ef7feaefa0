#pragma once

#include <functional>
#include <string>

#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/client/listing.h"

namespace slipway::submitter::kubernetes {

// Follows one collection for as long as it lives: a paged list, then a watch from the list's
// version, resumed when it breaks, and a new list when that version has expired. It keeps no
// objects. It lives on the loop's thread, and its handlers must not destroy it.
class Watch {
 public:
  struct Handlers {
    // An object as it is now, or as it last was.
    std::function<void(const Json& object, bool deleted)> on_object;
    // A list is whole. What has not been seen since it began may have been deleted unseen.
    std::function<void(absl::Time began)> on_listed;
    // `trouble` has changed.
    std::function<void()> on_trouble;
  };

  Watch(ApiClient& client, Collection collection, Handlers handlers);

  // Why it cannot follow the collection at present. Empty if it can.
  const std::string& trouble() const { return trouble_; }
  // Whether that is a lack of permission.
  bool is_forbidden() const { return is_forbidden_; }

 private:
  void Relist();
  void OnListed(const ApiResponse& response, const std::string& version);
  void Open();
  void OnData(absl::string_view bytes);
  void OnClosed(const ApiResponse& response);
  // Goes on after a wait: with a list if `version_` is empty, else with a watch.
  void Retry();
  void SetTrouble(const std::string& trouble, int code = 0);

  ApiClient& client_;
  const Collection collection_;
  const Handlers handlers_;

  std::string version_;
  std::string unfinished_line_;
  // When the present list or stream began.
  absl::Time began_;
  std::string trouble_;
  bool is_forbidden_ = false;
  Backoff backoff_{kApiBackoff};
  OperationHandle step_;
};

}  // namespace slipway::submitter::kubernetes
