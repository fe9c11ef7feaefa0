#include "services/submitter/backends/kubernetes/render/launcher.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/shell/outline.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/probe_scripts.h"

namespace slipway::submitter::kubernetes {
namespace {

// BusyBox's nslookup does not search for a name with a dot, so it is given the pod's own domain.
constexpr char kWaitForPeers[] = R"sh(resolves() {
  if command -v getent; then
    getent hosts "$1"
  elif command -v nslookup; then
    case $(nslookup "$1.$domain") in *Name:*) ;; *) false ;; esac
  fi
}
list() (
  index=0 comma=
  while [ $index -lt "$2" ]; do
    printf %s "$comma$1$index$3"
    index=$((index + 1)) comma=,
  done
)
find_domain() { while read -r key domain rest && [ "$key" != search ]; do :; done </etc/resolv.conf; }
peer_ended() { read -r word <@PEER_ENDED@; [ "$word" = @TRUE@ ]; }
wait_for_word() { until [ -s @PEER_ENDED@ ]; do sleep 1; done; }
wait_for() (
  find_domain
  index=0 tries=0 pause=0.2
  while [ $index -lt "$2" ] && ! peer_ended 2>/dev/null; do
    if resolves "$1$index$3" >/dev/null 2>&1; then index=$((index + 1)) && continue; fi
    tries=$((tries + 1))
    [ $tries = 50 ] && pause=1
    [ $tries = 110 ] && echo "slipway: still waiting for $1$index$3 to appear in DNS" >&2
    sleep $pause 2>/dev/null || sleep 1
  done
)
)sh";

constexpr char kQualifyMaster[] =
    R"sh(export MASTER_ADDR="$(find_domain; case $domain in *.svc.*) echo "$MASTER_ADDR.$domain" ;; *) echo "$MASTER_ADDR" ;; esac)"
export PET_MASTER_ADDR="$MASTER_ADDR"
)sh";

constexpr char kAddHook[] = R"sh(export PYTHONPATH="@DIRECTORY@${PYTHONPATH:+:$PYTHONPATH}"
)sh";

// All variables are set by this line, and nothing has been waited for.
constexpr char kEndOfVariables[] = "# The variables end here.\n";

constexpr char kStartFlusher[] = R"sh(flush() {
  trap 'kill $! 2>/dev/null; wait; exit' TERM
  while sleep @SECONDS@ & wait $!; do echo '@MARK@'; echo '@MARK@' >&2; done
}
flush & flusher=$!
)sh";

// A shell starts a background command with SIGINT and SIGQUIT ignored, and dash cannot undo that;
// GNU env can. It hands over to a second shell, since it would take a program whose name holds "="
// for a variable. The shell thus also gives codes 126 and 127, with or without env.
constexpr char kRestoreSignals[] =
    R"sh(if env --default-signal=INT,QUIT /bin/sh -c : 2>/dev/null; then
  set -- env --default-signal=INT,QUIT /bin/sh -c 'exec "$@"' "$0" "$@"
fi
)sh";

// Debian's bash would read ~/.bashrc if the image's variables speak of SSH.
constexpr char kPreferBash[] = R"sh(if [ "$1" = /bin/sh ] && command -v bash >/dev/null; then
  shift
  set -- bash --norc "$@"
fi
)sh";

// A stopped command never counts as a success, even if it exits 0 after its checkpoint. What a
// failed one leaves gets no grace, since the failure is not known until the container ends. The
// watcher is signalled until it is gone: a subshell that has only just been forked can lose a
// signal.
constexpr char kSupervise[] = R"sh(report() { [ -w @LOG@ ] && printf '%s\n' "$1" >>@LOG@; }
note() { report "@NOTE@$1"; }
report_use() { read_use; report "@USE@cpu_micros=$cpu peak=$peak"; }
trap 'slipway_stopped=1' TERM
exec "$@" 0<>/dev/null &
command=$! watcher=
exec 2>/dev/null
@START_WATCHER@
[ "$slipway_stopped" ] || wait $command
code=$?
trap : TERM
[ "$slipway_stopped" ] || ended=$(date '+%s.%N')
if [ "$watcher" ]; then
  while look $watcher && kill $watcher; do sleep 0.05; done
  wait $watcher
  seen=$?
fi
if [ "$flusher" ]; then
  while look $flusher && kill $flusher; do sleep 0.05; done
  wait $flusher
fi
if [ "$slipway_stopped" ]; then
  stop_all $command
  report_use
  exit 143
fi
children $$
drain $found
if [ $code = 0 ]; then
  names=
  name_leftovers $$
  [ ! "$names" ] || note "@LEFTOVERS@"
  [ ! "$watcher" ] || conclude_meeting $seen
  stop_all
fi
[ -r /sys/fs/cgroup/memory.events ] && while read -r key count; do
  [ "$key" != oom_kill ] || [ "$count" = 0 ] || report "@OUT_OF_MEMORY@"
done </sys/fs/cgroup/memory.events
report_use
report "@END_TIME@$ended"
exit $code
)sh";

// The others of its role have no watcher.
constexpr char kStartWatcher[] =
    R"sh([ "$SLIPWAY_INDEX" != 0 ] || { watch_meeting & watcher=$!; })sh";

}  // namespace

std::string LauncherScript(const LauncherPlan& plan) {
  using shell::Quote;
  std::string script = "trap 'exit 143' TERM\nflusher=\n";
  for (const Variable& variable : plan.exports) {
    absl::StrAppend(&script, "export ", variable.name, "=");
    if (!variable.prefix.empty()) script += Quote(variable.prefix);
    if (variable.index_offset) {
      absl::StrAppend(&script, "$((SLIPWAY_INDEX + ", *variable.index_offset, "))");
    }
    if (!variable.suffix.empty()) script += Quote(variable.suffix);
    script += "\n";
  }
  if (!plan.peers.empty()) {
    const std::string peer_ended = absl::StrCat(kLauncherDirectory, "/", kPeerEndedFile);
    script +=
        absl::StrReplaceAll(kWaitForPeers, {{"@PEER_ENDED@", peer_ended}, {"@TRUE@", kPeerEnded}});
  }
  int replicas = 0;
  for (const HostRange& hosts : plan.peers) {
    replicas += hosts.count;
    absl::StrAppend(&script, "export ", hosts.variable, "=\"$(list ", Quote(hosts.prefix), " ",
                    hosts.count, " ", Quote(absl::StrCat(hosts.suffix, ":", hosts.port)), ")\"\n");
  }
  if (plan.qualifies_master) script += kQualifyMaster;
  absl::StrAppend(&script, absl::StrReplaceAll(kAddHook, {{"@DIRECTORY@", kLauncherDirectory}}),
                  kEndOfVariables);
  const bool is_wide = replicas > kMaxNarrowGroup;
  // In the background, because a shell runs no trap while it waits for a foreground command.
  if (is_wide) script += "wait_for_word & wait $!\n";
  for (const HostRange& hosts : plan.peers) {
    absl::StrAppend(&script, "wait_for ", Quote(hosts.prefix), " ", is_wide ? 1 : hosts.count, " ",
                    Quote(hosts.suffix), " & wait $!\n");
  }
  if (plan.flush_seconds > 0) {
    script += absl::StrReplaceAll(
        kStartFlusher, {{"@SECONDS@", absl::StrCat(plan.flush_seconds)}, {"@MARK@", kFlushMark}});
  }
  script += StopFunctions(plan.stop_grace) + UseFunction();
  if (plan.meeting) script += MeetingFunctions(*plan.meeting, plan.port);
  return absl::StrCat(
      script, plan.runs_shell ? kPreferBash : "", kRestoreSignals,
      absl::StrReplaceAll(kSupervise, {{"@NOTE@", kNotePrefix},
                                       {"@LOG@", kTerminationLog},
                                       {"@START_WATCHER@", plan.meeting ? kStartWatcher : ""},
                                       {"@LEFTOVERS@", LeftoversNote("${names#, }")},
                                       {"@OUT_OF_MEMORY@", kOutOfMemoryLine},
                                       {"@USE@", kUsePrefix},
                                       {"@END_TIME@", kEndTimePrefix}}));
}

std::string ExecScriptFrom(const std::string& launcher) {
  // That of release 0.1.0 has no such line.
  const size_t end = launcher.rfind(kEndOfVariables);
  return launcher.substr(0, end == std::string::npos ? 0 : end) + "exec \"$@\"\n";
}

std::string HookingCode() {
  return absl::StrCat("import os, sys; own = os.environ.get('PYTHONPATH'); ",
                      "os.environ['PYTHONPATH'] = '", kLauncherDirectory,
                      "' + (':' + own if own else ''); os.execvp(sys.argv[1], sys.argv[1:])");
}

}  // namespace slipway::submitter::kubernetes
