#include <algorithm>
#include <array>
#include <utility>

#include "services/validator/dialects/dialects.h"
#include "services/validator/tree/schema.h"
#include "slipway/v1/experiment.pb.h"
#include "slipway/v1/validation_service.pb.h"

namespace slipway::validator {
namespace {

constexpr std::array<absl::string_view, 6> kSubmarineEnvelope = {"status",  "code",   "success",
                                                                 "message", "result", "attributes"};
// The last two are not Submarine's own: the gateway adds them.
constexpr std::array<absl::string_view, 9> kSubmarineExperiment = {
    "experimentId", "uid",          "name",   "acceptedTime", "createdTime",
    "runningTime",  "finishedTime", "reason", "message"};

bool IsEnvelopeField(const Node& entry) {
  return std::ranges::count(kSubmarineEnvelope, entry.key) > 0;
}

bool IsResponseField(const Node& entry) {
  return FindField(*v1::Experiment::descriptor(), entry.key) != nullptr ||
         FindField(*v1::ValidateSpecResponse::descriptor(), entry.key) != nullptr ||
         std::ranges::count(kSubmarineExperiment, entry.key) > 0;
}

// A spec has `meta` at its top, and no response has, so neither is taken for the other.
bool HoldsSpec(const Node& response) {
  const Node* spec = response.Find("spec");
  return spec != nullptr && spec->Find("meta") != nullptr &&
         std::ranges::all_of(response.children, IsResponseField);
}

}  // namespace

void Unwrap(Node& root) {
  const Node* result = root.Find("result");
  if (result != nullptr && HoldsSpec(*result) &&
      std::ranges::all_of(root.children, IsEnvelopeField)) {
    root = *root.Take("result");
  }
  if (HoldsSpec(root)) root = *root.Take("spec");
}

}  // namespace slipway::validator
