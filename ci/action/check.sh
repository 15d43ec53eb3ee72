#!/usr/bin/env bash
# Runs the gate, publishes its summary, and ends with its exit code.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/reports-XXXXXX")
arguments=(--annotate --json "$reports/record.json" --junit "$reports/junit.xml" --markdown "$reports/summary.md")
arguments+=(--html "$reports/report.html" --badge "$reports/badge.svg")

set -f # Split the versions at spaces, and expand nothing.
for version in $VERSIONS; do arguments+=("--dsh=$version"); done
set +f
if [[ -n $BASELINE ]]; then arguments+=("--baseline=$BASELINE"); fi
case $STRICT in
  true) arguments+=(--strict) ;;
  false) ;;
  *) echo "::error::The input strict must be true or false." && exit 2 ;;
esac
while IFS= read -r argument; do
  if [[ -n $argument ]]; then arguments+=("$argument"); fi
done <<<"$ARGS"

code=0
DSH_CONFORM_CACHE=$RUNNER_TEMP/dsh-conform-cache "$DSH_CONFORM" check "${arguments[@]}" -- "$SUBJECT" || code=$?

if [[ -f $reports/summary.md ]]; then cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
case $code in
  0) verdict=pass ;;
  1) verdict=fail ;;
  *) verdict=error ;;
esac
{
  echo "verdict=$verdict"
  echo "reports=$reports"
  # Two artifacts of one workflow run cannot share a name.
  echo "artifact=dsh-conform-${VERSIONS//[^0-9A-Za-z.]/-}${VERSIONS:+-}${reports##*-}"
} >>"$GITHUB_OUTPUT"
exit "$code"
