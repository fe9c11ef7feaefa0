#include "services/validator/tree/resource_list.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/spec/resources.h"

namespace slipway::validator {
namespace {

std::string UsualName(absl::string_view name) {
  name = absl::StripAsciiWhitespace(name);
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == kCpu || lower == "vcores") return kCpu;
  if (lower == kGpu || lower == "gpu") return kGpu;
  return lower == kMemory ? kMemory : std::string(name);
}

// "2Gi" for " 2 Gi".
std::string UsualQuantity(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const absl::string_view unit = absl::StripLeadingAsciiWhitespace(text.substr(digits));
  if (!std::ranges::all_of(unit, absl::ascii_isalpha)) return std::string(text);
  return absl::StrCat(text.substr(0, digits), unit);
}

}  // namespace

ResourceList::ResourceList(absl::string_view text) {
  // Far past the limit on resources, the rest stays in one item, which no rule accepts.
  constexpr int kMaxSplits = 1000;
  for (const absl::string_view item : absl::StrSplit(
           text, absl::MaxSplits(absl::ByAnyChar(",\n"), kMaxSplits), absl::SkipWhitespace())) {
    const size_t equals = item.find('=');
    if (equals == absl::string_view::npos) {
      items_.push_back({std::string(absl::StripAsciiWhitespace(item))});
    } else {
      Add(item.substr(0, equals), item.substr(equals + 1));
    }
  }
}

std::optional<std::string> ResourceList::Find(absl::string_view name) const {
  const auto found = std::ranges::find(items_, UsualName(name), &Item::name);
  return found == items_.end() ? std::nullopt : found->quantity;
}

void ResourceList::Add(absl::string_view name, absl::string_view quantity) {
  items_.push_back({UsualName(name), UsualQuantity(quantity)});
}

void ResourceList::Remove(absl::string_view name) {
  std::erase_if(items_, [usual = UsualName(name)](const Item& item) { return item.name == usual; });
}

std::string ResourceList::ToString() const {
  return absl::StrJoin(items_, ",", [](std::string* out, const Item& item) {
    absl::StrAppend(out, item.name, item.quantity ? "=" : "", item.quantity.value_or(""));
  });
}

}  // namespace slipway::validator
