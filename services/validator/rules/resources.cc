#include "common/spec/resources.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/base/wording.h"
#include "common/spec/quantity.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"
#include "services/validator/tree/resource_list.h"

namespace slipway::validator {
namespace {

constexpr char kStorage[] = "ephemeral-storage";
// Less than this is a unit left out or mistaken, not a wish.
constexpr int64_t kLeastBytes = 1'000'000;

bool IsInBytes(absl::string_view name) {
  return name == kMemory || name == kStorage ||
         (absl::ConsumePrefix(&name, "hugepages-") && ParseQuantity(name).ok());
}

bool IsExtended(const std::string& name) {
  return absl::StrContains(name, '/') && IsName(NameKind::kLabelKey, name);
}

// The rest of a sentence about "name=quantity". Empty if nothing is wrong.
std::string Problem(const std::string& name, const std::string& quantity) {
  if (absl::StrContains(quantity, '=')) return "is several resources; put commas between them";
  if (IsInBytes(name)) return ByteQuantityProblem(quantity);
  if (name != kCpu && !IsExtended(name)) {
    return "names no resource; " +
           Suggest(name, {kCpu, kMemory, "gpu", kStorage, "a name such as amd.com/gpu"});
  }
  const absl::StatusOr<int64_t> millis = ParseQuantityMillis(quantity);
  if (name == kCpu) {
    const bool has_size_unit =
        millis.ok() && absl::ascii_isalpha(quantity.back()) && quantity.back() != 'm';
    if (millis.ok() && !has_size_unit) return "";
    return "is not a number of cores; write one such as 2, 0.5 or 500m";
  }
  if (!millis.ok()) return std::string(millis.status().message());
  if (*millis % 1000 != 0) return "is a fraction of a device; write a whole number";
  // Each GPU is a process, unless nprocPerNode says otherwise.
  if (name == kGpu && *millis / 1000 > kMaxProcessesPerReplica) {
    return absl::StrCat("is over the limit of ", kMaxProcessesPerReplica);
  }
  return "";
}

}  // namespace

std::string ByteQuantityProblem(const std::string& quantity) {
  const absl::StatusOr<int64_t> bytes = ParseQuantity(quantity);
  if (!bytes.ok()) return std::string(bytes.status().message());
  // Kubernetes itself prints 1.2Gi in thousandths.
  if (*bytes == 0 || *bytes >= kLeastBytes) return "";
  if (absl::string_view number = quantity; absl::ConsumeSuffix(&number, "m")) {
    return absl::StrCat("is in thousandths of a byte; write ", number, "M or ", number, "Mi");
  }
  return absl::StrCat("is only ", *bytes, *bytes == 1 ? " byte" : " bytes",
                      "; write at least 1M, with a unit such as Mi or Gi");
}

void NormaliseResources(std::string& resources, const std::string& path, Report& report) {
  const ResourceList list(resources);
  resources.clear();
  if (list.items().size() > kMaxResources) {
    report.Refuse(path, OverLimit(list.items().size(), "resources", kMaxResources));
    return;
  }
  std::map<std::string, std::string> quantities;
  for (const auto& [name, quantity] : list.items()) {
    if (!quantity) {
      report.Refuse(path, Quote(name) + " is not name=quantity; write such as cpu=2,memory=1.5Gi");
    } else if (const std::string problem = Problem(name, *quantity); !problem.empty()) {
      report.Refuse(path, absl::StrCat(Quote(absl::StrCat(name, "=", *quantity)), " ", problem));
    } else if (!quantities.emplace(name, *quantity).second) {
      report.Refuse(path, absl::StrCat("gives ", Quote(name), " twice; keep one"));
    }
  }
  resources = absl::StrJoin(quantities, ",", absl::PairFormatter("="));
}

}  // namespace slipway::validator
