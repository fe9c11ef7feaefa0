#include "services/submitter/logs/curves.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace slipway::submitter {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxWarnings = 8;

// The members of one JSON object in their order, which nlohmann's own objects keep only at a cost
// that grows with the square of their number.
class MetricLine final : public Json::json_sax_t {
 public:
  struct Member {
    std::string name;
    // Unset for what is not a number.
    std::optional<double> value;
  };

  // Nothing unless `text` is an object. Null members are left out.
  static std::optional<std::vector<Member>> Read(absl::string_view text) {
    if (auto members = ReadJson(text)) return members;
    // Python writes a diverged loss as a bare NaN or Infinity, which is not JSON.
    return ReadJson(absl::StrReplaceAll(
        text, {{"NaN", "\"NaN\""}, {"-Infinity", "\"-inf\""}, {"Infinity", "\"inf\""}}));
  }

  bool null() override { return depth_ > 0; }
  bool boolean(bool /*value*/) override { return Add(std::nullopt); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override { return Add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return Add(value); }
  bool string(std::string& text) override {
    double number = 0;
    return Add(absl::SimpleAtod(text, &number) ? std::optional(number) : std::nullopt);
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool key(std::string& text) override {
    name_ = text;
    return true;
  }
  bool start_object(size_t /*size*/) override {
    Add(std::nullopt);
    return ++depth_ > 0;
  }
  bool start_array(size_t /*size*/) override { return Add(std::nullopt) && ++depth_ > 0; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static std::optional<std::vector<Member>> ReadJson(absl::string_view text) {
    MetricLine line;
    if (!Json::sax_parse(text.begin(), text.end(), &line)) return std::nullopt;
    return std::move(line.members_);
  }

  bool Add(std::optional<double> value) {
    if (depth_ == 1) members_.push_back({name_, value});
    return depth_ > 0;
  }

  std::vector<Member> members_;
  std::string name_;
  int depth_ = 0;
};

// How far `value` lies outside the range of the two values around it.
double Excess(double value, double before, double after) {
  if (!std::isfinite(before) || !std::isfinite(after)) return 0;
  if (!std::isfinite(value)) return INFINITY;
  return std::max(value - std::max(before, after), std::min(before, after) - value);
}

// Most points are spread evenly, whatever their values, so that trials compare fairly at a rung.
// A twentieth are the largest spikes between those.
std::vector<Curves::Point> Thinned(const std::vector<Curves::Point>& points, size_t most) {
  const size_t most_spikes = most / 20;
  const double first = points.front().step;
  const double width = (points.back().step - first) / static_cast<double>(most - most_spikes - 2);
  const auto bucket = [&](size_t index) {
    return std::floor((points[index].step - first) / width);
  };
  std::vector<size_t> kept = {0};
  std::vector<std::pair<double, size_t>> spikes;
  for (size_t index = 1; index < points.size(); ++index) {
    if (index + 1 < points.size() && bucket(index) <= bucket(kept.back())) continue;
    std::pair<double, size_t> largest;
    for (size_t between = kept.back() + 1; between < index; ++between) {
      const double excess =
          Excess(points[between].value, points[kept.back()].value, points[index].value);
      if (excess > largest.first) largest = {excess, between};
    }
    if (largest.first > 0) spikes.push_back(largest);
    kept.push_back(index);
  }
  std::ranges::sort(spikes, std::greater());
  spikes.resize(std::min(spikes.size(), most_spikes));
  for (const auto& [excess, index] : spikes) kept.push_back(index);
  std::ranges::sort(kept);
  std::vector<Curves::Point> thinned;
  thinned.reserve(kept.size());
  for (const size_t index : kept) thinned.push_back(points[index]);
  return thinned;
}

}  // namespace

void Curves::AddLine(absl::string_view json) {
  const auto members = MetricLine::Read(json);
  if (!members) {
    return Warn(
        R"(a line was left out: write one JSON object, such as {"step": 10, "loss": 0.31})");
  }
  std::optional<double> step;
  if (const auto found = std::ranges::find(*members, "step", &MetricLine::Member::name);
      found != members->end()) {
    step = found->value;
    if (!step || !std::isfinite(*step))
      return Warn("a line was left out: its step is not a number");
  }
  for (const auto& [name, value] : *members) {
    if (name == "step") continue;
    if (name.size() > kMaxNameBytes) {
      Warn(absl::StrCat("names longer than ", kMaxNameBytes, " bytes were left out"));
    } else if (!value) {
      Warn(Json(name).dump() + " was left out: it is not a number");
    } else {
      const auto known = series_.find(name);
      const double next = known == series_.end() ? 1 : known->second.back().step + 1;
      Add(name, {step.value_or(next), *value});
      if (!step && series_.contains(name)) counted_.insert(name);
    }
  }
}

void Curves::Add(const std::string& name, Point point) {
  if (series_.size() >= kMaxSeries && !series_.contains(name)) {
    return Warn(absl::StrCat("series past the first ", kMaxSeries, " were left out"));
  }
  std::vector<Point>& points = series_[name];
  while (!points.empty() && points.back().step >= point.step) points.pop_back();
  points.push_back(point);
}

void Curves::Warn(std::string warning) {
  if (warnings_.size() < kMaxWarnings) warnings_.insert(std::move(warning));
}

void Curves::Append(const Curves& later, const std::string& prefix) {
  for (const auto& [name, points] : later.series_) {
    for (const Point& point : points) Add(prefix + name, point);
  }
  for (const std::string& name : later.counted_) counted_.insert(prefix + name);
  for (const std::string& warning : later.warnings_) Warn(warning);
}

void Curves::Continue(Curves later) {
  for (auto& [name, points] : later.series_) {
    if (!later.counted_.contains(name) || !series_.contains(name)) continue;
    for (Point& point : points) point.step += series_.at(name).back().step;
  }
  Append(later);
}

void Curves::Thin() {
  for (auto& [name, points] : series_) {
    const size_t most = std::min(kMaxPoints, kMaxTotalPoints / series_.size());
    if (points.size() > most) points = Thinned(points, most);
  }
}

std::vector<std::string> Curves::ToLines() const {
  std::map<double, Json> by_step;
  for (const auto& [name, points] : series_) {
    for (const auto& [step, value] : points) {
      by_step[step][name] = std::isfinite(value) ? Json(value) : Json(absl::StrCat(value));
    }
  }
  std::vector<std::string> lines;
  // These mark the series as counted, and their first points then replace them.
  for (const std::string& name : counted_) {
    if (series_.contains(name) && series_.at(name).front().step <= 1) {
      lines.push_back(Json{{name, 0}}.dump());
    }
  }
  for (auto& [step, object] : by_step) {
    object["step"] = step;
    lines.push_back(object.dump());
  }
  return lines;
}

}  // namespace slipway::submitter
