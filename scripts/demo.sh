#!/usr/bin/env bash
# Runs the collector over a recorded log, stops it once all is written, and reports on the same log.
set -euo pipefail
cd "$(dirname "$0")/.."

export DEMO_LOG=testdata/recorded/v1.29.4-oracle.log
export DEMO_AUDIT_LOG=testdata/recorded/v1.29.4-oracle.audit.jsonl
export DEMO_OUT=${DEMO_OUT:-out/demo}
declare -ri patience_seconds=60

fail() {
  echo "demo: $1. The collector's log:" >&2
  cat "$DEMO_OUT/collector.log" >&2
  exit 1
}

# Counts a JSON key on standard input. Inside a string the quotes would be escaped.
count_key() { { grep -o "\"$1\":" || true; } | wc -l; }
count_records() { count_key observedTimeUnixNano; }
count_spans() { count_key endTimeUnixNano; }

all_written() {
  [[ -f $DEMO_OUT/logs.jsonl ]] && (($(count_records <"$DEMO_OUT/logs.jsonl") >= records))
}

for program in bin/otelcol-apiserver bin/apiserverlog; do
  [[ -x $program ]] || { echo "demo: $program is missing; run make demo" >&2; exit 1; }
done
mkdir -p "$DEMO_OUT"
rm -f "$DEMO_OUT"/{logs.jsonl,traces.jsonl,collector.log,report.html}

# A collector never stops at the end of a file, so the command says how many records to wait for.
# Their spans are written by the time that it has stopped.
declare -i records spans
records=$(bin/apiserverlog convert "$DEMO_LOG" "$DEMO_AUDIT_LOG" | count_records)

echo "Running bin/otelcol-apiserver with config/demo.yaml over $DEMO_LOG and its audit log."
bin/otelcol-apiserver --config config/demo.yaml >"$DEMO_OUT/collector.log" 2>&1 &
declare -ri collector=$! deadline=$((SECONDS + patience_seconds))
trap 'kill "$collector" 2>/dev/null || true' EXIT

until all_written; do
  kill -0 "$collector" 2>/dev/null || fail "the collector stopped early"
  ((SECONDS < deadline)) || fail "$records records were not written within $patience_seconds s"
  sleep 0.2
done
kill "$collector"
wait "$collector" || fail "the collector did not stop cleanly"
trap - EXIT
spans=$(count_spans <"$DEMO_OUT/traces.jsonl")

echo "It wrote $records records to $DEMO_OUT/logs.jsonl and $spans spans to $DEMO_OUT/traces.jsonl, as OTLP/JSON."
echo
echo "\$ bin/apiserverlog report $DEMO_LOG $DEMO_AUDIT_LOG --html $DEMO_OUT/report.html"
echo
bin/apiserverlog report "$DEMO_LOG" "$DEMO_AUDIT_LOG" --html "$DEMO_OUT/report.html"
