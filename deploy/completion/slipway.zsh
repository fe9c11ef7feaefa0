#compdef slipway
# Completion of commands and flags for zsh. Where slipway offers nothing, file names are offered.

local -a candidates
candidates=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (($#candidates)); then
  compadd -a candidates
else
  _files
fi
