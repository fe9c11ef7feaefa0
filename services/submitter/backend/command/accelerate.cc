#include "services/submitter/backend/command/accelerate.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/shell/programs.h"

namespace slipway::submitter {
namespace {

// Accelerate refuses two of these at once.
constexpr absl::string_view kModeFlags[] = {"--cpu",           "--multi_gpu",     "--multi-gpu",
                                            "--tpu",           "--use_deepspeed", "--use_fsdp",
                                            "--use-deepspeed", "--use-fsdp"};

bool IsDistributedPyTorch(const Group& group) {
  return group.framework == &kPyTorch && group.CountProcesses() > 1;
}

// Accelerate divides the processes by the machines to get those of one replica.
std::string PlacementFlags(const Group& group, const Role& role) {
  const int replicas = group.CountReplicas();
  return absl::StrCat(
      "--num_machines ", replicas, " --num_processes ", replicas * role.processes_per_replica,
      R"( --machine_rank "$NODE_RANK" --main_process_ip "$MASTER_ADDR")",
      R"( --main_process_port "$MASTER_PORT" --deepspeed_multinode_launcher standard)");
}

// With GPUs it finds the mode by itself. Without, only --multi_gpu starts several processes, which
// ACCELERATE_USE_CPU then keeps on the CPU.
absl::string_view ModeFlag(const Role& role) {
  if (role.resources.extended() > 0) return "";
  return role.processes_per_replica > 1 ? " --multi_gpu" : " --cpu";
}

// Zero if the command does not launch Accelerate.
size_t EndOfLaunch(absl::Span<const absl::string_view> words) {
  if (!words.empty() && (words.front() == "echo" || words.front() == "printf")) return 0;
  for (size_t place = 0; place < words.size(); ++place) {
    const absl::string_view name = shell::BaseName(words[place]);
    if (name == "accelerate-launch" || name == "accelerate.commands.launch") return place + 1;
    if (name == "accelerate" && place + 1 < words.size() && words[place + 1] == "launch") {
      return place + 2;
    }
  }
  return 0;
}

}  // namespace

std::optional<AccelerateFlags> FlagsForAccelerate(const Group& group, const Role& role,
                                                  absl::Span<const absl::string_view> words) {
  const size_t position = EndOfLaunch(words);
  if (position == 0 || !IsDistributedPyTorch(group)) return std::nullopt;
  // What follows the script is the script's.
  const auto* script =
      std::find_if(words.begin() + position, words.end(),
                   [](absl::string_view word) { return absl::EndsWith(word, ".py"); });
  const bool has_mode = std::find_first_of(words.begin() + position, script, std::begin(kModeFlags),
                                           std::end(kModeFlags)) != script;
  return AccelerateFlags{position,
                         absl::StrCat(PlacementFlags(group, role), has_mode ? "" : ModeFlag(role))};
}

// Only where Accelerate is installed, or a script that looks for it would be misled.
std::string ExportAccelerateFunction(const Group& group, const Role& role) {
  if (!IsDistributedPyTorch(group)) return "";
  return absl::StrCat(
      R"(if [ "${BASH-}" ] && command -v accelerate >/dev/null; then accelerate() { )",
      R"(if [ "${1-}" = launch ]; then shift; case " $* " in *' )",
      absl::StrJoin(kModeFlags, " '* | *' "), " '*) ;; *) set --", ModeFlag(role),
      R"( "$@" ;; esac; set -- launch )", PlacementFlags(group, role),
      R"( "$@"; fi; command accelerate "$@"; }; export -f accelerate; fi; )");
}

}  // namespace slipway::submitter
