#include "tools/cli/output/queues.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/proto_time.h"
#include "common/spec/amounts.h"
#include "common/spec/resources.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {
namespace {

constexpr double kGibibyte = 1 << 30;

// "gpu=4,cpu=8,memory=30.5Gi": devices first, and the count of replicas only where it is all.
std::string Briefly(const std::string& resources, bool is_setting = false) {
  std::vector<std::string> items;
  const Amounts amounts = Amounts::Of(resources);
  for (const auto& [name, amount] : amounts) {
    const bool is_device = absl::StrContains(name, '/');
    const bool is_minor = !is_device && name != kCpu && name != kMemory;
    if (!is_setting && (amount == 0 || (is_minor && amounts.end() - amounts.begin() > 1))) continue;
    Amounts one;
    one.Add(name, amount);
    std::string item = one.ToString();
    if (name == kGpu) item = absl::StrCat("gpu=", static_cast<int64_t>(amount));
    if (name == kMemory && !is_setting && amount >= kGibibyte) {
      item = absl::StrFormat("memory=%.4gGi", amount / kGibibyte);
    }
    items.insert(is_device ? items.begin() : items.end(), std::move(item));
  }
  return absl::StrJoin(items, ",");
}

std::string StateOf(bool paused, bool retired) {
  return absl::StrCat(paused ? "paused" : "", paused && retired ? ", " : "",
                      retired ? "retired" : "");
}

std::string DescribeLoad(const v1::TargetLoad& target, const View& view) {
  std::string text = view.paint(Style::kBold, "Target " + Printable(target.name()));
  const auto add = [&text](const char* label, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&text, "  ", label, Printable(value));
  };
  add("", StateOf(target.paused(), target.retired()));
  add("has ", Briefly(target.capacity()));
  add("held ", Briefly(target.held()));
  add("held outside the queues ", Briefly(target.outside()));
  text += "\n";
  if (!target.message().empty()) {
    absl::StrAppend(&text, view.paint(Style::kYellow, Printable(target.message())), "\n");
  }
  return text;
}

std::string DescribeJobs(const std::vector<const v1::Queue*>& queues, const View& view) {
  using Shown = std::pair<const v1::Queue*, const v1::QueuedJob*>;
  std::vector<Shown> running;
  std::vector<Shown> waiting;
  int64_t all = 0;
  for (const v1::Queue* queue : queues) {
    for (const v1::QueuedJob& job : queue->running_jobs()) running.emplace_back(queue, &job);
    for (const v1::QueuedJob& job : queue->waiting_jobs()) waiting.emplace_back(queue, &job);
    all += queue->running_count() + queue->waiting_count();
  }
  if (running.empty() && waiting.empty()) return "";
  std::ranges::stable_sort(waiting, {},
                           [](const Shown& one) { return one.second->wait().position(); });
  Table table({"STATE", "ID", "NAME", "NAMESPACE", "OWNER", "PRIORITY", "REQUESTS", "FOR", "WHY"});
  const auto add = [&](const Shown& one, const Cell& state, const std::string& why) {
    const v1::QueuedJob& job = *one.second;
    table.Add({state,
               {job.id()},
               {job.name()},
               {one.first->namespace_()},
               {job.owner()},
               {job.priority() == 0 ? "" : absl::StrCat(job.priority())},
               {Briefly(job.resources())},
               {ShortDuration(view.now - FromProto(job.since()))},
               {why}});
  };
  for (const Shown& one : running) {
    const bool borrows = one.second->borrowed();
    add(one, {borrows ? "borrows" : "holds", Style::kGreen}, borrows ? "" : one.second->message());
  }
  for (const Shown& one : waiting) {
    const int64_t position = one.second->wait().position();
    const std::string& why = one.second->message();
    add(one, {position == 0 ? "starts" : absl::StrCat("waits #", position), Style::kYellow},
        why.substr(0, why.rfind("; position ")));
  }
  std::string text = "\n" + table.Render(view.paint, view.width);
  if (const int64_t more = all - std::ssize(running) - std::ssize(waiting); more > 0) {
    absl::StrAppend(&text, "and ", more, " more; --jobs N shows N of each kind in each queue\n");
  }
  return text;
}

}  // namespace

std::string DescribeSettings(const std::vector<const v1::Queue*>& queues, const View& view) {
  Table table({"NAMESPACE", "STATE", "GUARANTEED", "LIMIT", "WEIGHT", "MAX PRIORITY", "RUNNING",
               "HELD", "BORROWED", "WAITING", "WANTED"});
  for (const v1::Queue* queue : queues) {
    table.Add({{queue->namespace_()},
               {StateOf(queue->paused(), false), Style::kYellow},
               {Briefly(queue->guaranteed(), true)},
               {Briefly(queue->limit(), true)},
               {queue->has_weight() ? absl::StrCat(queue->weight()) : ""},
               {queue->has_max_priority() ? absl::StrCat(queue->max_priority()) : ""},
               {absl::StrCat(queue->running_count())},
               {Briefly(queue->held())},
               {Briefly(queue->borrowed())},
               {absl::StrCat(queue->waiting_count())},
               {Briefly(queue->waiting())}});
  }
  return table.Render(view.paint);
}

std::string DescribeQueues(const v1::ListQueuesResponse& list, const View& view) {
  std::vector<std::string> sections;
  for (const v1::TargetLoad& target : list.targets()) {
    std::vector<const v1::Queue*> queues;
    for (const v1::Queue& queue : list.queues()) {
      if (queue.target() == target.name()) queues.push_back(&queue);
    }
    sections.push_back(DescribeLoad(target, view) +
                       (queues.empty() ? "No jobs.\n"
                                       : absl::StrCat("\n", DescribeSettings(queues, view),
                                                      DescribeJobs(queues, view))));
  }
  return absl::StrJoin(sections, "\n");
}

std::string DescribeTargets(const v1::ListTargetsResponse& list, const View& view) {
  Table table({"NAME", "BACKEND", "STATE", "OUTAGE"});
  for (const v1::Target& target : list.targets()) {
    const std::string state = StateOf(target.paused(), target.retired());
    table.Add(
        {{target.name()}, {target.backend()}, {state.empty() ? "open" : state}, {target.outage()}});
  }
  return table.Render(view.paint, view.width);
}

std::string DescribeUsage(const v1::Usage& usage, const View& view) {
  if (usage.rows().empty()) return "";
  std::set<std::string> resources;
  for (const v1::UsageRow& row : usage.rows()) {
    for (const auto& [name, hours] : row.resource_hours()) resources.insert(name);
  }
  std::vector<std::string> headings;
  for (const std::string& key : usage.group_by()) headings.push_back(absl::AsciiStrToUpper(key));
  headings.emplace_back("ATTEMPTS");
  for (const std::string& name : resources) {
    headings.push_back(absl::AsciiStrToUpper(name == kGpu ? "gpu" : name) +
                       (name == kMemory ? " GiB-HOURS" : " HOURS"));
  }
  Table table(headings);
  for (const v1::UsageRow& row : usage.rows()) {
    std::vector<Cell> cells;
    for (const std::string& key : usage.group_by()) {
      cells.emplace_back(row.group().contains(key) ? row.group().at(key) : "");
    }
    cells.emplace_back(absl::StrCat(row.attempts()));
    for (const std::string& name : resources) {
      const auto found = row.resource_hours().find(name);
      const double hours = found == row.resource_hours().end() ? 0 : found->second;
      const double shown = name == kMemory ? hours / kGibibyte : hours;
      cells.emplace_back(hours == 0 ? "" : absl::StrFormat("%.*f", shown < 1 ? 4 : 2, shown));
    }
    table.Add(std::move(cells));
  }
  return table.Render(view.paint);
}

}  // namespace slipway::cli
