# shellcheck shell=sh
# Runs hang.py with $python. Rank 0 advances until the file ~/stall exists, and all go on writing.
"${python:?}" "$PROGRAMS/hang.py" &
step=0
while sleep 0.5; do
  echo waiting
  if [ "$RANK" = 0 ] && [ ! -e "$HOME/stall" ]; then
    echo "slipway-metrics {\"step\": $((step += 1)), \"loss\": 1}"
  fi
done
