#include "common/spec/process_settings.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/spec/violations.h"

namespace slipway {
namespace {

// umask(2) tells the mask only by changing it, which would race with other threads.
void ReadUmask(v1::ProcessSettings& settings) {
  constexpr absl::string_view kLabel = "\nUmask:\t";
  const std::string status = ReadFile("/proc/self/status").value_or("");
  const size_t label = status.find(kLabel.data());
  if (label == std::string::npos) return;
  uint32_t mask = 0;
  std::from_chars(&status[label + kLabel.size()], status.data() + status.size(), mask, 8);
  settings.set_umask(mask);
}

}  // namespace

v1::ProcessSettings OwnProcessSettings() {
  v1::ProcessSettings settings;
  ReadUmask(settings);
  settings.set_niceness(getpriority(PRIO_PROCESS, 0));
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) settings.add_cpus(cpu);
    }
  }
  for (const auto& [name, resource] : kResourceLimits) {
    rlimit own = {};
    if (getrlimit(resource, &own) != 0) continue;
    v1::ResourceLimit& limit = (*settings.mutable_limits())[std::string(name)];
    if (own.rlim_cur != RLIM_INFINITY) limit.set_soft(own.rlim_cur);
    if (own.rlim_max != RLIM_INFINITY) limit.set_hard(own.rlim_max);
  }
  return settings;
}

absl::Status CheckProcessSettings(const v1::ProcessSettings& settings) {
  const std::string field = "launchContext.process.";
  if (settings.umask() > 0777)
    return BadRequest(field + "umask", "must be at most 511 (octal 777)");
  if (settings.niceness() < -20 || settings.niceness() > 19) {
    return BadRequest(field + "niceness", "must be from -20 to 19");
  }
  if (std::ranges::any_of(settings.cpus(), [](uint32_t cpu) { return cpu >= CPU_SETSIZE; })) {
    return BadRequest(field + "cpus", absl::StrCat("each must be less than ", CPU_SETSIZE));
  }
  for (const auto& [name, limit] : settings.limits()) {
    if (std::ranges::count(kResourceLimits, name, &NamedLimit::name) == 0) {
      return BadRequest(field + "limits",
                        absl::StrCat("there is no limit \"", Abridge(name, 40),
                                     "\"; use the names of prlimit, such as nofile"));
    }
    if (ToRlimit(limit).rlim_cur > ToRlimit(limit).rlim_max) {
      return BadRequest(absl::StrCat(field, "limits.", name), "soft must be at most hard");
    }
  }
  return absl::OkStatus();
}

rlimit ToRlimit(const v1::ResourceLimit& limit) {
  return {.rlim_cur = limit.has_soft() ? limit.soft() : RLIM_INFINITY,
          .rlim_max = limit.has_hard() ? limit.hard() : RLIM_INFINITY};
}

}  // namespace slipway
