#include "services/submitter/supervisor/process_settings.h"

#include <sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace slipway::submitter {

void ProcessSettings::AddTo(Fields& fields) const {
  if (umask) fields.Add("umask", *umask);
  if (niceness) fields.Add("niceness", *niceness);
  for (const int cpu : cpus) fields.Add("cpu", cpu);
  for (const Limit& limit : limits) {
    fields.Add("limit", absl::StrCat(limit.resource, " ", limit.values.rlim_cur, " ",
                                     limit.values.rlim_max));
  }
}

ProcessSettings ProcessSettings::From(const Fields& fields) {
  ProcessSettings settings;
  if (!fields.Text("umask").empty()) settings.umask = fields.Number("umask");
  if (!fields.Text("niceness").empty()) settings.niceness = fields.Number("niceness");
  for (const std::string& text : fields.All("cpu")) {
    if (int cpu = 0; absl::SimpleAtoi(text, &cpu)) settings.cpus.push_back(cpu);
  }
  for (const std::string& text : fields.All("limit")) {
    const std::vector<absl::string_view> words = absl::StrSplit(text, ' ');
    Limit limit;
    if (words.size() == 3 && absl::SimpleAtoi(words[0], &limit.resource) &&
        absl::SimpleAtoi(words[1], &limit.values.rlim_cur) &&
        absl::SimpleAtoi(words[2], &limit.values.rlim_max)) {
      settings.limits.push_back(limit);
    }
  }
  return settings;
}

void ProcessSettings::Apply() const {
  if (umask) ::umask(*umask);
  if (niceness) setpriority(PRIO_PROCESS, 0, *niceness);
  if (!cpus.empty()) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : cpus) CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
  }
  for (const auto& [resource, wanted] : limits) {
    rlimit allowed = {};
    if (setrlimit(resource, &wanted) == 0 || getrlimit(resource, &allowed) != 0) continue;
    allowed.rlim_cur = std::min(wanted.rlim_cur, allowed.rlim_max);
    setrlimit(resource, &allowed);
  }
}

}  // namespace slipway::submitter
