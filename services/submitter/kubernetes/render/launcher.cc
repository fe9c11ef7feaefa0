#include "services/submitter/kubernetes/render/launcher.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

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
wait_for() (
  while read -r key domain rest && [ "$key" != search ]; do :; done </etc/resolv.conf
  index=0 tries=0 pause=0.2
  while [ $index -lt "$2" ] && [ ! -s @PEER_ENDED@ ]; do
    if resolves "$1$index$3" >/dev/null 2>&1; then index=$((index + 1)) && continue; fi
    tries=$((tries + 1))
    [ $tries = 50 ] && pause=1
    [ $tries = 110 ] && echo "slipway: still waiting for $1$index$3 to appear in DNS" >&2
    sleep $pause 2>/dev/null || sleep 1
  done
)
)sh";

// A shell starts a background command with SIGINT and SIGQUIT ignored, and dash cannot undo that;
// GNU env can. It hands over to a second shell, since it would take a program whose name holds "="
// for a variable. The shell thus also gives codes 126 and 127, with or without env.
constexpr char kRestoreSignals[] =
    R"sh(if env --default-signal=INT,QUIT /bin/sh -c : 2>/dev/null; then
  set -- env --default-signal=INT,QUIT /bin/sh -c 'exec "$@"' "$0" "$@"
fi
)sh";

// A stopped command never counts as a success, even if it exits 0 after its checkpoint. Signal 0
// to -1 only asks whether the container has another process.
constexpr char kSupervise[] = R"sh(trap 'trap "" TERM; slipway_stopped=1; kill -TERM 0' TERM
exec "$@" &
wait $! 2>/dev/null
code=$?
if [ "$slipway_stopped" ]; then
  wait 2>/dev/null
  while [ $$ = 1 ] && kill -0 -1; do sleep 0.1 & wait $!; done 2>/dev/null
  exit 143
fi
if [ $code != 0 ] && [ -w /dev/termination-log ] && [ ! -s /dev/termination-log ]; then
  date '+@END_TIME@%s.%N' >/dev/termination-log
fi 2>/dev/null
exit $code
)sh";

std::string Quote(absl::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

}  // namespace

std::string LauncherScript(const std::vector<Variable>& exports,
                           const std::vector<HostRange>& peers) {
  std::string script = "trap 'exit 143' TERM\n";
  for (const Variable& variable : exports) {
    absl::StrAppend(&script, "export ", variable.name, "=");
    if (!variable.prefix.empty()) script += Quote(variable.prefix);
    if (variable.index_offset) {
      absl::StrAppend(&script, "$((SLIPWAY_INDEX + ", *variable.index_offset, "))");
    }
    if (!variable.suffix.empty()) script += Quote(variable.suffix);
    script += "\n";
  }
  if (!peers.empty()) {
    const std::string peer_ended = absl::StrCat(kLauncherDirectory, "/", kPeerEndedFile);
    script += absl::StrReplaceAll(kWaitForPeers, {{"@PEER_ENDED@", peer_ended}});
  }
  // In the background, because a shell runs no trap while it waits for a foreground command.
  for (const HostRange& hosts : peers) {
    absl::StrAppend(&script, "export ", hosts.variable, "=\"$(list ", Quote(hosts.prefix), " ",
                    hosts.count, " ", Quote(absl::StrCat(hosts.suffix, ":", hosts.port)), ")\"\n");
    absl::StrAppend(&script, "wait_for ", Quote(hosts.prefix), " ", hosts.count, " ",
                    Quote(hosts.suffix), " & wait $!\n");
  }
  return script + kRestoreSignals +
         absl::StrReplaceAll(kSupervise, {{"@END_TIME@", kEndTimePrefix}});
}

}  // namespace slipway::submitter::kubernetes
