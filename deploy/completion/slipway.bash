# shellcheck shell=bash
# Completion of commands and flags for bash. Where slipway offers nothing, file names are offered.

_slipway() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _slipway slipway
