#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/auth/authenticator.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/violations.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/store/catalog.h"

namespace slipway::experiment {

// What templates and environments have in common: a unique name, an owner who shares with the
// server's admins the right to change it, and a revision. Thread-safe.
template <typename Message>
class Collection {
 public:
  static constexpr size_t kMaxNameBytes = 63;
  static constexpr size_t kMaxBytes = 256 << 10;

  // `kind` is the word for one of them, in messages and in the catalog.
  Collection(Catalog& catalog, std::string kind) : catalog_(catalog), kind_(std::move(kind)) {}

  // The quick refusals, for before any costly check.
  static absl::Status CheckNameAndSize(const Message& message) {
    const std::string& name = message.name();
    const auto fits = [](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
    };
    if (name.empty() || name.size() > kMaxNameBytes || !absl::ascii_isalnum(name.front()) ||
        !std::ranges::all_of(name, fits)) {
      return BadRequest("name", absl::StrCat("is ", Shown(name), "; write up to ", kMaxNameBytes,
                                             " letters, digits, \"-\", \"_\" and \".\", with a "
                                             "letter or digit first"));
    }
    if (message.ByteSizeLong() <= kMaxBytes) return absl::OkStatus();
    return BadRequest("", absl::StrCat(Shown(name), " is too large; the limit is 256 KiB"));
  }

  // Gives `message` the name that a request to update it has.
  static absl::Status Name(const std::string& name, Message& message) {
    if (!message.name().empty() && message.name() != name) {
      return BadRequest("name", absl::StrCat("cannot change from ", Shown(name), " to ",
                                             Shown(message.name()), "; create another"));
    }
    message.set_name(name);
    return absl::OkStatus();
  }

  absl::StatusOr<Message> Get(const std::string& name) {
    ASSIGN_OR_RETURN(const std::string stored, Load(name));
    return Parse(stored);
  }

  // Adds to `page` until it is full, and returns the token of the next page, if there is one.
  absl::StatusOr<std::string> List(int page_size, const std::string& token,
                                   google::protobuf::RepeatedPtrField<Message>& page) {
    constexpr int kBatch = 32;
    if (page_size < 0) return BadRequest("pageSize", "cannot be negative");
    page_size = page_size == 0 ? 100 : std::min(page_size, 1000);
    if (!token.empty() && !token.starts_with(kTokenPrefix)) {
      return BadRequest("pageToken", "is not the nextPageToken of an earlier page");
    }
    std::string after = token.empty() ? "" : token.substr(sizeof(kTokenPrefix) - 1);
    for (size_t bytes = 0;;) {
      ASSIGN_OR_RETURN(const auto batch, catalog_.List({kind_, after}, kBatch));
      for (const std::string& stored : batch) {
        if (page.size() >= page_size || std::cmp_greater_equal(bytes, kFullPageBytes))
          return kTokenPrefix + after;
        ASSIGN_OR_RETURN(*page.Add(), Parse(stored));
        after = page.rbegin()->name();
        bytes += stored.size();
      }
      if (batch.size() < kBatch) return "";
    }
  }

  absl::StatusOr<Message> Create(const Caller& caller, Message message, bool validate_only) {
    message.set_owner(caller.user);
    message.set_revision(1);
    *message.mutable_create_time() = *message.mutable_update_time() = ToProto(absl::Now());
    const Catalog::Key key = {kind_, message.name()};
    ASSIGN_OR_RETURN(const auto present, catalog_.Get(key));
    bool is_new = !present;
    if (is_new && !validate_only) {
      ASSIGN_OR_RETURN(is_new, catalog_.Replace(key, {}, message.SerializeAsString()));
    }
    if (is_new) return message;
    return absl::AlreadyExistsError(absl::StrCat("the ", kind_, " ", Shown(key.name),
                                                 " exists; update it, or choose another name"));
  }

  absl::StatusOr<Message> Update(const Caller& caller, const Message& message, bool validate_only) {
    while (true) {
      ASSIGN_OR_RETURN(const std::string stored, Load(message.name()));
      ASSIGN_OR_RETURN(const Message old, ParseOwned(caller, stored));
      if (message.revision() != 0 && message.revision() != old.revision()) {
        return absl::AbortedError(absl::StrCat("revision: the ", kind_, " is at ", old.revision(),
                                               ", not ", message.revision(),
                                               "; get it again, and redo the update"));
      }
      Message next = message;
      next.set_owner(old.owner());
      next.set_revision(old.revision() + 1);
      *next.mutable_create_time() = old.create_time();
      *next.mutable_update_time() = ToProto(absl::Now());
      if (validate_only) return next;
      ASSIGN_OR_RETURN(const bool done,
                       catalog_.Replace({kind_, next.name()}, stored, next.SerializeAsString()));
      if (done) return next;
    }
  }

  absl::StatusOr<Message> Delete(const Caller& caller, const std::string& name) {
    while (true) {
      ASSIGN_OR_RETURN(const std::string stored, Load(name));
      ASSIGN_OR_RETURN(Message old, ParseOwned(caller, stored));
      ASSIGN_OR_RETURN(const bool done, catalog_.Replace({kind_, name}, stored, {}));
      if (done) return old;
    }
  }

 private:
  static constexpr char kTokenPrefix[] = "after-";

  static std::string Shown(const std::string& name) {
    return absl::StrCat("\"", absl::Utf8SafeCHexEscape(Abridge(name, 80)), "\"");
  }

  absl::StatusOr<std::string> Load(const std::string& name) {
    if (name.empty()) return BadRequest("name", "is required");
    ASSIGN_OR_RETURN(std::optional<std::string> stored, catalog_.Get({kind_, name}));
    if (stored) return *std::move(stored);
    return absl::NotFoundError(absl::StrCat("there is no ", kind_, " ", Shown(name)));
  }

  absl::StatusOr<Message> Parse(const std::string& stored) const {
    Message message;
    if (message.ParseFromString(stored)) return message;
    return absl::DataLossError(absl::StrCat("a stored ", kind_, " is unreadable"));
  }

  absl::StatusOr<Message> ParseOwned(const Caller& caller, const std::string& stored) const {
    ASSIGN_OR_RETURN(Message message, Parse(stored));
    if (caller.IsServerAdmin() || caller.user == message.owner()) return message;
    return absl::PermissionDeniedError(
        absl::StrCat("the ", kind_, " ", Shown(message.name()), " belongs to ", message.owner(),
                     "; only they or an admin of \"*\" may change it"));
  }

  Catalog& catalog_;
  const std::string kind_;
};

}  // namespace slipway::experiment
