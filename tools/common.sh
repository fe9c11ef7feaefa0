# shellcheck shell=bash disable=SC2034
# What the scripts of this folder share. They source it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Outside the checkout, so that all checkouts share it.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/slipway

say() {
  printf '%s: %s\n' "tools/${0##*/}" "$*" >&2
}

die() {
  say "$@"
  exit 1
}

# Reports something left undone: a warning for a person, an error in CI.
skipped() {
  say "*** SKIPPED: $* ***"
  [[ ${CI:-} != true ]]
}

# Runs a command with its output in a file, which is shown and kept only if it fails. Of a long
# build, it tells each quarter.
quietly() {
  local log status=0 line quarter told=0
  log=$(mktemp --tmpdir slipway-XXXXXX.log)
  (
    set -o pipefail
    "$@" 2>&1 | tee "$log" | while IFS= read -r line; do
      [[ $line =~ ^\[([0-9]+)/([0-9]{3,})\] ]] || continue
      quarter=$((4 * BASH_REMATCH[1] / BASH_REMATCH[2]))
      ((quarter <= told)) || say "built ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} steps"
      ((quarter <= told)) || told=$quarter
    done
  ) || status=$?
  if ((status == 0)); then
    rm "$log"
  else
    tail -n 200 "$log" >&2
    say "this failed, and all of its output is in $log: $*"
  fi
  return "$status"
}

# Configures a CMake preset, unless its directory already has the given -D settings.
configure() {
  local preset=$1 directory=$ROOT/build setting
  shift
  [[ $preset == release ]] || directory+=-$preset
  local current=true
  [[ -f $directory/build.ninja ]] || current=false
  for setting; do
    grep -qsx "${setting%%=*}:[A-Z]*=${setting#*=}" "$directory/CMakeCache.txt" || current=false
  done
  $current || quietly cmake -S "$ROOT" --preset "$preset" "${@/#/-D}"
}
