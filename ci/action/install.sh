#!/usr/bin/env bash
# Installs the gate from the checkout that this action is part of.
set -euo pipefail
shopt -s extglob

"$PYTHON" -m venv "$RUNNER_TEMP/dsh-conform"
programs=("$RUNNER_TEMP"/dsh-conform/@(bin|Scripts))
"${programs[0]}/python" -m pip install --quiet --cache-dir "$RUNNER_TEMP/dsh-conform-cache/pip" \
  --constraint "$GITHUB_ACTION_PATH/../constraints.txt" "$GITHUB_ACTION_PATH/../.."
echo "DSH_CONFORM=${programs[0]}/dsh-conform" >>"$GITHUB_ENV"
