#!/usr/bin/env bash
# Installs in FOLDER those programs of the end-to-end tests that are not on PATH.
set -euo pipefail

mkdir -p "${1:?usage: install-e2e.sh FOLDER}"
tools=$(cd "$1" && pwd)
PATH=$tools:$PATH
cd "$(dirname "$0")/.."

from_conda_forge() {
  local program=$1 package=$2
  local prefix=$tools/conda/$program
  command -v "$program" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    echo "The end-to-end tests need $program. Put it on PATH, or install micromamba, which gets $package from conda-forge." >&2
    exit 1
  fi
  micromamba create -q -y --no-deps -p "$prefix" -c conda-forge "$package"
  ln -sf "$prefix/bin/$program" "$tools/$program"
}

# The program is named after its package, unless a third argument names it.
from_go_module() {
  local module=$1 package=$2
  local program=${3:-${package##*/}} found
  found=$(command -v "$program" || true)
  # Our own copy follows its go.mod.
  if [[ -z $found || ($found == "$tools/$program" && $module/go.mod -nt $found) ]]; then
    echo "Building $program"
    go -C "$module" build -o "$tools/$program" "$package"
  fi
}

from_conda_forge etcd etcd=3.4.16
from_conda_forge kube-apiserver kubernetes-server=1.34.3
from_conda_forge kubectl kubernetes-client=1.34.3
# conda-forge has no etcd after 3.4, which does not log the key of a slow write.
from_go_module internal/tools/etcd go.etcd.io/etcd/server/v3 etcd-3.6
from_go_module internal/tools/victorialogs github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs
from_go_module internal/tools/jaeger github.com/jaegertracing/jaeger/cmd/jaeger
