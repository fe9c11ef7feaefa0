#include "services/submitter/logs/curves.h"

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

// Python writes a diverged loss as a bare NaN or Infinity, which is not JSON.
Json Parse(absl::string_view text) {
  Json json = Json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/false);
  if (!json.is_discarded()) return json;
  const std::string quoted = absl::StrReplaceAll(
      text, {{"NaN", "\"NaN\""}, {"-Infinity", "\"-inf\""}, {"Infinity", "\"inf\""}});
  return Json::parse(quoted, nullptr, /*allow_exceptions=*/false);
}

std::optional<double> NumberOf(const Json& json) {
  if (json.is_number()) return json.get<double>();
  double number = 0;
  if (json.is_string() && absl::SimpleAtod(json.get<std::string>(), &number)) return number;
  return std::nullopt;
}

std::vector<Curves::Point> Thinned(const std::vector<Curves::Point>& points) {
  const double first = points.front().step;
  const double width = (points.back().step - first) / (Curves::kMaxPoints - 2);
  const auto bucket = [&](const Curves::Point& point) {
    return std::floor((point.step - first) / width);
  };
  std::vector<Curves::Point> kept = {points.front()};
  for (size_t index = 1; index + 1 < points.size(); ++index) {
    if (bucket(points[index]) > bucket(kept.back())) kept.push_back(points[index]);
  }
  kept.push_back(points.back());
  return kept;
}

}  // namespace

void Curves::AddLine(absl::string_view json) {
  const Json object = Parse(json);
  if (!object.is_object()) {
    return Warn(
        R"(a line was left out: write one JSON object, such as {"step": 10, "loss": 0.31})");
  }
  std::optional<double> step;
  if (const auto found = object.find("step"); found != object.end()) {
    step = NumberOf(*found);
    if (!step || !std::isfinite(*step))
      return Warn("a line was left out: its step is not a number");
  }
  for (const auto& [name, field] : object.items()) {
    if (name == "step" || field.is_null()) continue;
    const std::optional<double> value = NumberOf(field);
    if (name.size() > kMaxNameBytes) {
      Warn(absl::StrCat("names longer than ", kMaxNameBytes, " bytes were left out"));
    } else if (!value) {
      Warn(Json(name).dump() + " was left out: it is not a number");
    } else {
      const auto known = series_.find(name);
      const double next = known == series_.end() ? 1 : known->second.back().step + 1;
      Add(name, {step.value_or(next), *value});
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

void Curves::Append(const Curves& later) {
  for (const auto& [name, points] : later.series_) {
    for (const Point& point : points) Add(name, point);
  }
  for (const std::string& warning : later.warnings_) Warn(warning);
}

void Curves::Thin() {
  for (auto& [name, points] : series_) {
    if (points.size() > kMaxPoints) points = Thinned(points);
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
  for (auto& [step, object] : by_step) {
    object["step"] = step;
    lines.push_back(object.dump());
  }
  return lines;
}

}  // namespace slipway::submitter
