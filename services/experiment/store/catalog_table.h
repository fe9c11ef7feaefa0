#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "services/experiment/store/catalog.h"

namespace slipway::experiment {

// Names one of a namespace's own things.
struct ScopedName {
  std::string name_space;
  std::string name;

  // A space sorts before all that a name may have.
  std::string Key() const { return absl::StrCat(name_space, " ", name); }
};

// The entries of one kind that belong to namespaces. `Stored` is a message whose field `shown` has
// the namespace and the name. Thread-safe.
template <typename Stored>
class CatalogTable {
 public:
  // `kind` is stored, and is also the word for an entry in messages.
  CatalogTable(Catalog& catalog, std::string kind) : catalog_(catalog), kind_(std::move(kind)) {}

  static ScopedName NameOf(const Stored& entry) {
    return {entry.shown().namespace_(), entry.shown().name()};
  }

  absl::StatusOr<Stored> Get(const ScopedName& name) const {
    ASSIGN_OR_RETURN(const auto bytes, catalog_.Get({kind_, name.Key()}));
    if (!bytes) return Missing(name);
    return Decode(*bytes);
  }

  // The first `limit` entries whose keys follow `after`.
  absl::StatusOr<std::vector<Stored>> List(const std::string& after, int limit) const {
    ASSIGN_OR_RETURN(const std::vector<std::string> values, catalog_.List({kind_, after}, limit));
    std::vector<Stored> entries;
    for (const std::string& bytes : values) {
      ASSIGN_OR_RETURN(entries.emplace_back(), Decode(bytes));
    }
    return entries;
  }

  absl::Status Insert(const Stored& entry) const {
    const ScopedName name = NameOf(entry);
    ASSIGN_OR_RETURN(const bool is_new, catalog_.Replace({kind_, name.Key()}, std::nullopt,
                                                         entry.SerializeAsString()));
    if (is_new) return absl::OkStatus();
    return absl::AlreadyExistsError(absl::StrCat("namespace ", Quote(name.name_space), " has a ",
                                                 kind_, " ", Quote(name.name), " already"));
  }

  // These two call their function again if another writer comes between. An error of it changes
  // nothing. They return the entry as it last stood.
  absl::StatusOr<Stored> Modify(const ScopedName& name,
                                absl::FunctionRef<absl::Status(Stored&)> change) const {
    return Rewrite(name, change, /*keeps=*/true);
  }
  absl::StatusOr<Stored> Remove(const ScopedName& name,
                                absl::FunctionRef<absl::Status(Stored&)> check) const {
    return Rewrite(name, check, /*keeps=*/false);
  }

  absl::Status Missing(const ScopedName& name) const {
    return absl::NotFoundError(absl::StrCat("namespace ", Quote(name.name_space), " has no ", kind_,
                                            " ", Quote(name.name)));
  }

 private:
  absl::StatusOr<Stored> Decode(const std::string& bytes) const {
    Stored entry;
    if (entry.ParseFromString(bytes)) return entry;
    return absl::DataLossError(absl::StrCat("a stored ", kind_, " cannot be read"));
  }

  absl::StatusOr<Stored> Rewrite(const ScopedName& name,
                                 absl::FunctionRef<absl::Status(Stored&)> change,
                                 bool keeps) const {
    const Catalog::Key key{kind_, name.Key()};
    while (true) {
      ASSIGN_OR_RETURN(const auto before, catalog_.Get(key));
      if (!before) return Missing(name);
      ASSIGN_OR_RETURN(Stored entry, Decode(*before));
      RETURN_IF_ERROR(change(entry));
      const auto after = keeps ? std::optional(entry.SerializeAsString()) : std::nullopt;
      ASSIGN_OR_RETURN(const bool is_done, catalog_.Replace(key, before, after));
      if (is_done) return entry;
    }
  }

  Catalog& catalog_;
  const std::string kind_;
};

}  // namespace slipway::experiment
