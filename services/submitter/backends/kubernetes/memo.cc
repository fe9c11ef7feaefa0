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
  memo.adaptation.restricted = IsTrue(stored, {"restricted"});
  for (const Json& name : Field(stored, {"stated"})) memo.adaptation.stated.insert(Text(name, {}));
  if (stored.contains("partialSince"))
    memo.partial_since = absl::FromUnixMillis(Number(stored, {"partialSince"}));
  return memo;
}

std::string Memo::ToString() const {
  Json stored = {{"format", kFormat}, {"pods", pods}};
  for (const auto& [name, object] : objects) {
    stored["objects"][name] = {{"uid", object.uid}, {"generation", object.generation}};
  }
  if (adaptation.restricted) stored["restricted"] = true;
  if (!adaptation.stated.empty()) stored["stated"] = adaptation.stated;
  if (partial_since != absl::InfiniteFuture())
    stored["partialSince"] = absl::ToUnixMillis(partial_since);
  return Serialize(stored);
}

}  // namespace slipway::submitter::kubernetes
