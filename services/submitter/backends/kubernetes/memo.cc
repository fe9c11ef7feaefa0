#include "services/submitter/backends/kubernetes/memo.h"

#include <nlohmann/json.hpp>

#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kFormat[] = "kubernetes/1";

}  // namespace

absl::StatusOr<Memo> Memo::Parse(const std::string& text) {
  Memo memo;
  if (text.empty()) return memo;
  const Json stored = ParseJson(text);
  if (Text(stored, {"format"}) != kFormat) {
    return absl::DataLossError("it was started by another backend, or by a later version");
  }
  for (const auto& entry : Field(stored, {"objects"}).items()) {
    memo.objects[entry.key()] = {Text(entry.value(), {"uid"}),
                                 Number(entry.value(), {"generation"})};
  }
  for (const auto& entry : Field(stored, {"pods"}).items()) {
    memo.pods[entry.key()] = Text(entry.value(), {});
  }
  return memo;
}

std::string Memo::ToString() const {
  Json stored = {{"format", kFormat}, {"pods", pods}};
  for (const auto& [name, object] : objects) {
    stored["objects"][name] = {{"uid", object.uid}, {"generation", object.generation}};
  }
  return Serialize(stored);
}

}  // namespace slipway::submitter::kubernetes
