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
  $current || cmake -S "$ROOT" --preset "$preset" --log-level=WARNING "${@/#/-D}" >&2
}
