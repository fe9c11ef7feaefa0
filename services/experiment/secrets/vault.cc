#include "services/experiment/secrets/vault.h"

#include "common/spec/violations.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

// Half of what a Secret of Kubernetes holds.
constexpr size_t kMaxBytesOfJobsSecrets = 512 << 10;

// A stored format. It keeps one secret's value from being opened as another's.
std::string PurposeOfSecret(const v1::Secret& secret) {
  return absl::StrCat("secret ", secret.name(), " of namespace ", secret.namespace_());
}

}  // namespace

void Vault::SetValue(const std::string& value, StoredSecret& secret) const {
  secret.set_sealed_value(store_.keyring().Seal(PurposeOfSecret(secret.shown()), value));
}

absl::StatusOr<internal::v1::AttemptPlan> Vault::WholePlanOf(const Record& record) const {
  const bool is_sealed =
      !record.sealed_environment().empty() || !record.sealed_git_credentials().empty();
  Record unsealed;
  if (is_sealed) {
    unsealed = record;
    RETURN_IF_ERROR(UnsealRecord(store_.keyring(), unsealed));
  }
  internal::v1::AttemptPlan plan = PlanOf(is_sealed ? unsealed : record, store_.installation_id());
  const v1::Meta& meta = record.experiment().spec().meta();
  size_t bytes = 0;
  for (const auto& [variable, name] : meta.secrets()) {
    const absl::StatusOr<StoredSecret> secret = table_.Get({meta.namespace_(), name});
    if (absl::IsNotFound(secret.status())) {
      // The name is not repeated: it may be a value, put there by mistake.
      return BadRequest("meta.secrets." + variable,
                        absl::StrCat("namespace ", Quote(meta.namespace_()),
                                     " has no secret of that name; `slipway secret set` adds one"));
    }
    RETURN_IF_ERROR(secret.status());
    std::string& value = (*plan.mutable_secrets())[variable];
    ASSIGN_OR_RETURN(
        value, store_.keyring().Open(PurposeOfSecret(secret->shown()), secret->sealed_value()));
    bytes += value.size();
    if (bytes > kMaxBytesOfJobsSecrets) {
      return BadRequest("meta.secrets", "their values pass the limit of 512 KiB in all");
    }
  }
  return plan;
}

}  // namespace slipway::experiment
