#include "services/submitter/backends/kubernetes/render/probe_scripts.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace slipway::submitter::kubernetes {
namespace {

// For both versions of cgroups. A privileged container sees the node's whole tree.
constexpr char kReadUse[] = R"sh(take() { [ -r "$home/$1" ] && read -r value <"$home/$1"; }
read_use() {
  cpu= memory= peak=
  while IFS=: read -r line controllers path; do
    case ,$controllers, in ,,) home= ;; *,memory,*) home=/memory ;; *,cpuacct,*) home=/cpuacct ;; *) continue ;; esac
    home=/sys/fs/cgroup$home
    [ ! -d "$home$path" ] || home=$home$path
    take cpuacct.usage && cpu=$((value / 1000))
    take cpu.stat && [ "${value% *}" = usage_usec ] && cpu=${value#* }
    { take memory.peak || take memory.max_usage_in_bytes; } && peak=$value
    take memory.current || take memory.usage_in_bytes || continue
    memory=$value
    [ "$1" ] && while read -r key value; do
      case $key in active_file | inactive_file) memory=$((memory - value)) ;; esac
    done <"$home/memory.stat"
  done </proc/self/cgroup
}
)sh";

constexpr char kCpuRate[] =
    R"sh(clock() { read -r now line </proc/uptime && now=${now%.*}${now#*.}; }
read_use
clock
first=$cpu since=$now
sleep @SECONDS@
read_use
clock
[ "$cpu" ] && echo cpu_millicores=$(((cpu - first) / (now - since) / 10))
)sh";

// NVIDIA's runtime puts nvidia-smi into a container that has GPUs, and it sees only those.
constexpr char kTotals[] = R"sh(read_use exactly
echo cpu_micros=$cpu memory=$memory peak=$peak
nvidia-smi --query-gpu=utilization.gpu,memory.used --format=csv,noheader,nounits |
  while IFS=', ' read -r percent mebibytes; do
    case $mebibytes in '' | *[!0-9]*) continue ;; esac
    echo "gpu_percent=$percent gpu_memory=$((mebibytes * 1048576))"
  done
)sh";

// The pod's other containers may share its processes, but not its root.
constexpr char kFindPythons[] = R"sh(look() {
  read -r line </proc/$1/stat || return
  set -- ${line##*) }
  state=$1 parent=$2 catches_abort=$((${32} & 32))
  [ $state != Z ]
}
number() { case $1 in '' | *[!0-9]*) echo - ;; *) echo $1 ;; esac; }
heading() {
  tr '\0\n' '\n ' </proc/$1/environ | {
    rank= local_rank=
    while IFS== read -r key value; do
      case $key in RANK) rank=$value ;; LOCAL_RANK) local_rank=$value ;; esac
    done
    echo "process $1 $parent $(number "$rank") $(number "$local_rank") $2"
  }
}
dumps_on_abort() {
  [ $catches_abort != 0 ] || return
  case " $(tr '\0' ' ' </proc/$1/environ)" in *' PYTHONFAULTHANDLER='[!\ ]*) ;; *) false ;; esac
}
pythons= reversed=
for process in /proc/[0-9]*; do
  [ $process/root -ef / ] && program=$(readlink $process/exe) || continue
  process=${process#/proc/}
  case ${program##*/} in python*) pythons="$pythons $process" reversed="$process $reversed" ;; esac
done
)sh";

constexpr char kDump[] = R"sh(files=
for process in $pythons; do
  file=$(ls -l /proc/$process/fd | while read -r line; do
    case $line in *' -> @PREFIX@'*' (deleted)') line=${line% -> *} && echo /proc/$process/fd/${line##* } && break ;; esac
  done)
  eval file_$process=\$file
  [ "$file" ] && true >$file && kill -URG $process && files="$files $file"
done
tries=@TRIES@
for file in $files; do
  while [ -e $file ] && [ ! -s $file ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.05; done
done
sleep 0.1
for process in $pythons; do
  look $process || continue
  eval file=\$file_$process
  if [ "$file" ] && [ -s $file ]; then
    heading $process dumped && cat $file && echo
  elif [ "@FREEZES@" ] && dumps_on_abort $process; then
    kill -STOP $process && heading $process frozen
    tries=@TRIES@
    while look $process && [ $state != T ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.05; done
  elif [ "$file" ]; then
    heading $process silent
  else
    heading $process unhooked
  fi
done
)sh";

// The last abort may end the container, and this script with it.
constexpr char kAbort[] = R"sh(frozen=
for process in $reversed; do
  look $process && [ $state = T ] && dumps_on_abort $process || continue
  heading $process frozen
  frozen="$frozen $process"
done
sleep 0.1
for process in $frozen; do
  echo 0 >/proc/$process/coredump_filter
  kill -ABRT $process && kill -CONT $process
  tries=@TRIES@
  while look $process && [ $((tries -= 1)) -gt 0 ]; do sleep 0.05; done
done
)sh";

std::string BodyOf(ProbeKind kind) {
  switch (kind) {
    case ProbeKind::kTotals:
      return absl::StrCat(kReadUse, kTotals);
    case ProbeKind::kUse:
      return absl::StrCat(kReadUse, kCpuRate, kTotals);
    case ProbeKind::kAbortFrozen:
      return absl::StrCat(kFindPythons, kAbort);
    default:
      return absl::StrCat(kFindPythons, kDump);
  }
}

}  // namespace

std::string UseFunction() { return kReadUse; }

std::string ProbeScript(ProbeKind kind) {
  return absl::StrReplaceAll(absl::StrCat("exec 2>/dev/null\n", BodyOf(kind), "exit 0\n"),
                             {{"@SECONDS@", absl::StrCat(absl::ToDoubleSeconds(kCpuSamplingTime))},
                              {"@TRIES@", absl::StrCat(kDumpPatience / absl::Milliseconds(50))},
                              {"@PREFIX@", kDumpFilePrefix},
                              {"@FREEZES@", kind == ProbeKind::kStacksOrFreeze ? "yes" : ""}});
}

}  // namespace slipway::submitter::kubernetes
