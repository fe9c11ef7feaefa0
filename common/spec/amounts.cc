#include "common/spec/amounts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/wording.h"
#include "common/spec/quantity.h"
#include "common/spec/resources.h"

namespace slipway {
namespace {

using AmountItem = std::pair<absl::string_view, absl::string_view>;

// ParseQuantity reads no more.
constexpr double kMostOfAnything = 8e15;

bool CountsBytes(absl::string_view name) {
  return name == kMemory || name == "ephemeral-storage" || absl::StartsWith(name, "hugepages-");
}

bool IsResourceName(absl::string_view name) {
  constexpr size_t kLongestName = 317;
  const bool is_plain = std::ranges::all_of(name, [](char character) {
    return absl::ascii_isalnum(character) || absl::StrContains("-_./", character);
  });
  return is_plain && name.size() <= kLongestName &&
         (name == kCpu || name == kReplicaCount || CountsBytes(name) ||
          absl::StrContains(name, '/'));
}

absl::StatusOr<int64_t> ParseAmount(absl::string_view name, absl::string_view quantity) {
  return name == kCpu ? ParseQuantityMillis(quantity) : ParseQuantity(quantity);
}

std::string FormatAmount(absl::string_view name, double amount) {
  const int64_t whole = std::llround(std::clamp(amount, 0.0, kMostOfAnything));
  if (name == kCpu)
    return whole % 1000 == 0 ? absl::StrCat(whole / 1000) : absl::StrCat(whole, "m");
  return CountsBytes(name) && whole > 0 ? FormatBytes(whole) : absl::StrCat(whole);
}

std::string DescribeEntry(const Amounts::Entry& entry) {
  const auto& [name, amount] = entry;
  const double units = InWholeUnits(name, amount);
  const char* plural = units == 1 ? "" : "s";
  if (name == kCpu) return absl::StrFormat("%.12g CPU%s", units, plural);
  const std::string quantity = FormatAmount(name, amount);
  if (name == kGpu) return absl::StrCat(quantity, " GPU", plural);
  if (name == kReplicaCount) return absl::StrCat(quantity, " replica slot", plural);
  // A sum of sizes is seldom round.
  constexpr size_t kLongestExact = 7;
  if (CountsBytes(name) && quantity.size() > kLongestExact) {
    return absl::StrFormat("%.1fGi of %s", amount / (1 << 30), name);
  }
  return absl::StrCat(quantity, " of ", name);
}

std::string JoinWithAnd(const std::vector<std::string>& words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return absl::StrCat(absl::StrJoin(words.begin(), words.end() - 1, ", "), " and ", words.back());
}

}  // namespace

absl::StatusOr<Amounts> Amounts::Parse(absl::string_view text) {
  constexpr size_t kMostResources = 64;
  Amounts amounts;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const auto refuse = [item](absl::string_view problem) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quote(absl::StripAsciiWhitespace(item)), " ", problem));
    };
    if (!absl::StrContains(item, '=')) return refuse("is not name=quantity; write such as gpu=4");
    const AmountItem parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    absl::string_view name = absl::StripAsciiWhitespace(parts.first);
    const absl::string_view quantity = absl::StripAsciiWhitespace(parts.second);
    if (name == "gpu") name = kGpu;
    if (!IsResourceName(name)) {
      return refuse("names no resource; " + Suggest(name, {kCpu, kMemory, "gpu", kReplicaCount,
                                                           "a name such as amd.com/gpu"}));
    }
    const absl::StatusOr<int64_t> millis = ParseQuantityMillis(quantity);
    if (!millis.ok()) return refuse(millis.status().message());
    if (name != kCpu && !CountsBytes(name) && *millis % 1000 != 0) {
      return refuse("is a fraction; write a whole number");
    }
    if (CountsBytes(name) && *millis > 0 && *millis < 1'000'000'000) {
      return refuse("is less than a megabyte; write a unit such as Mi or Gi");
    }
    if (amounts.Names(name)) return refuse("gives its resource a second time; keep one");
    if (amounts.entries_.size() == kMostResources) {
      return refuse(absl::StrCat("is past the limit of ", kMostResources, " resources"));
    }
    amounts.Add(name, static_cast<double>(*ParseAmount(name, quantity)));
  }
  return amounts;
}

Amounts Amounts::Of(absl::string_view text) {
  Amounts amounts;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const AmountItem parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (const auto amount = ParseAmount(parts.first, parts.second); amount.ok()) {
      amounts.Add(parts.first, static_cast<double>(*amount));
    }
  }
  return amounts;
}

double Amounts::operator[](absl::string_view name) const {
  for (const auto& [own, amount] : entries_) {
    if (own == name) return amount;
  }
  return 0;
}

bool Amounts::Names(absl::string_view name) const {
  return std::ranges::any_of(entries_, [name](const Entry& entry) { return entry.first == name; });
}

void Amounts::Add(absl::string_view name, double amount) {
  for (auto& [own, sum] : entries_) {
    if (own != name) continue;
    sum += amount;
    return;
  }
  const auto follows = [name](const Entry& entry) { return entry.first > name; };
  entries_.emplace(std::ranges::find_if(entries_, follows), std::string(name), amount);
}

void Amounts::Add(const Amounts& other, double times) {
  for (const auto& [name, amount] : other) Add(name, amount * times);
}

Amounts Amounts::Select(const Amounts& names) const {
  Amounts selected;
  for (const auto& [name, unused] : names) selected.Add(name, std::max((*this)[name], 0.0));
  return selected;
}

bool Amounts::HasAnyOf(const Amounts& names) const {
  return std::ranges::any_of(names,
                             [this](const Entry& entry) { return (*this)[entry.first] > 0; });
}

std::string Amounts::ToString() const {
  return absl::StrJoin(entries_, ",", [](std::string* out, const Entry& entry) {
    absl::StrAppend(out, entry.first, "=", FormatAmount(entry.first, entry.second));
  });
}

std::string Amounts::Describe() const {
  std::vector<std::string> words;
  for (const Entry& entry : entries_) words.push_back(DescribeEntry(entry));
  return JoinWithAnd(words);
}

std::string Amounts::DescribeNames() const {
  std::vector<std::string> words;
  for (const auto& [name, amount] : entries_) {
    words.emplace_back(name);
    if (name == kCpu) words.back() = "CPU";
    if (name == kGpu) words.back() = "GPUs";
    if (name == kReplicaCount) words.back() = "replica slots";
  }
  return JoinWithAnd(words);
}

double InWholeUnits(absl::string_view name, double amount) {
  return name == kCpu ? amount / 1000 : amount;
}

}  // namespace slipway
