#!/usr/bin/env bash
# Splits an exploration into K work units, runs them under GNU parallel, and joins the results.
#
#   parallel.sh K OUT_DIR PROGRAM [OPTIONS…]
#
# For hosts that share OUT_DIR, set PARALLEL='--sshloginfile HOSTS --workdir .'.
# UNIT_TIME is each unit's --max-time. Run it again to go on with the units that are not finished.
set -euo pipefail
rvase=${RVASE:-rvase}
units=${1:?usage: parallel.sh K OUT_DIR PROGRAM [OPTIONS…]}
out=${2:?name the output folder}
shift 2

[[ -d $out/units ]] || "$rvase" explore --split "$units" --out "$out" "$@" >/dev/null
parallel --quote "$rvase" explore --max-time "${UNIT_TIME:-1h}" --resume ::: "$out"/units/* >/dev/null
"$rvase" report "$out"
