#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/shell/programs.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"

namespace slipway::submitter::kubernetes {
namespace {

// The rules of supervisor/process_tree.h and graceful_stop.h, which say why.
//
// `look` leaves a live process's parent in $parent, and whether it ignores SIGINT and SIGQUIT in
// $deaf. Where the launcher cannot undo that for the whole command, a process in the foreground is
// known by its input, which only the launcher opens for writing too.
constexpr char kStopFunctions[] = R"sh(look() {
  read -r line 2>/dev/null </proc/$1/stat || return
  set -- ${line##*) }
  parent=$2 deaf=$((${31} & 6))
  [ $1 != Z ] || [ ${18} != 1 ]
}
children() {
  found=
  for child in /proc/[0-9]*; do
    child=${child#/proc/}
    look $child && [ $parent = $1 ] && found="$found $child"
  done
  return 0
}
in_foreground() {
  look $1 && [ $deaf != 6 ] && return
  { read -r line && read -r line; } 2>/dev/null </proc/$1/fdinfo/0 && [ "${line%2}" != "$line" ]
}
writes_to() { [ /proc/$2/fd/0 -ef /proc/$1/fd/1 ] || [ /proc/$2/fd/0 -ef /proc/$1/fd/2 ]; }
only_feed() (
  for process; do
    name_of $process
    case $name in
      '' | @FEEDERS@) ;;
      @SHELLS@) children $process && only_feed $found || exit ;;
      *) exit 1 ;;
    esac
  done
)
main_children() {
  children $1
  front= back= later=
  for child in $found; do
    if [ -p /proc/$child/fd/0 ]; then
      writes_to $1 $child && continue
      for other in $found; do writes_to $other $child && later="$later $child" && continue 2; done
    fi
    if in_foreground $child; then front="$front $child"; else back="$back $child"; fi
  done
  found=${front:-$back}
  [ "$later" ] && only_feed $found || return 0
  for child in $later; do only_feed $child || { found=$child && return; }; done
}
name_of() {
  name=
  for word in $(tr '\0 *?[' '\n____' 2>/dev/null </proc/$1/cmdline); do
    case $name:${word##*/} in
      :python*) name=${word##*/} ;;
      ?*:-c | ?*:-) break ;;
      ?*:-*) ;;
      *) name=${word##*/} && break ;;
    esac
  done
}
choose_reader() {
  children $$
  writers=
  for other in $found; do writes_to $other $1 && writers="$writers $other"; done
  if [ "$writers" ]; then targets="$targets$writers"; else drained="$drained $1" readers="$readers $1"; fi
}
choose() {
  look $1 || return
  if [ -p /proc/$1/fd/0 ] && [ ! /proc/$1/fd/0 -ef /proc/$parent/fd/0 ]; then
    case "$drained " in *" $1 "*) ;; *) choose_reader $1; return ;; esac
  fi
  name_of $1
  found=
  case $name in
    @SHELLS@) kill -STOP $1 && main_children $1 ;;
    @LAUNCHERS@) main_children $1 ;;
  esac
  [ "$found" ] || targets="$targets $1"
  for child in $found; do choose $child; done
}
clock() { read -r now line </proc/uptime && now=${now%.*}${now#*.} && now=${now#0} && now=${now#0}; }
await() {
  limit=$1 && shift
  for child; do
    while look $child; do clock && [ $now -lt $limit ] || return; sleep 0.05; done
  done
}
drain() { clock && await $((now + @DRAIN@)) "$@"; }
name_leftovers() {
  children $1
  for child in $found; do
    name_of $child
    case "$names," in *", $name,"*) ;; *) names="$names, $name" ;; esac
    name_leftovers $child
  done
}
stop_all() {
  clock
  end=$((now + @GRACE@)) drained=
  while children $$ && clock && [ "$found" ] && [ $now -lt $end ]; do
    readers= targets=
    if [ "$1" ] && look $1; then found=$1; else main_children $$; fi
    for child in $found; do choose $child; done
    if [ "$readers" ]; then drain $readers; continue; fi
    [ "$targets" ] || sleep 0.05
    kill -TERM $targets
    kill -CONT $targets
    await $end $targets
  done
}
)sh";

// As /proc/uptime counts.
std::string Centiseconds(absl::Duration duration) {
  return absl::StrCat(duration / absl::Milliseconds(10));
}

}  // namespace

std::string StopFunctions(absl::Duration stop_grace) {
  const std::string launchers = absl::StrCat(absl::StrJoin(shell::kRankLaunchers, "|"), "|",
                                             absl::StrJoin(shell::kWrappers, "|"));
  return absl::StrReplaceAll(kStopFunctions, {{"@SHELLS@", absl::StrJoin(shell::kShells, "|")},
                                              {"@LAUNCHERS@", launchers},
                                              {"@FEEDERS@", absl::StrJoin(shell::kFeeders, "|")},
                                              {"@DRAIN@", Centiseconds(kDrainTime)},
                                              {"@GRACE@", Centiseconds(stop_grace)}});
}

}  // namespace slipway::submitter::kubernetes
