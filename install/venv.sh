#!/usr/bin/env bash
# Makes .venv with the pinned libraries and this checkout.  usage: [PYTHON=interpreter] install/venv.sh
set -euo pipefail
cd "$(dirname "$0")/.."
version=$(cat .python-version)

stop() { echo "$1" >&2; exit 1; }
ask() { "$1" -c "import os, sys, sysconfig; print($2)" 2> /dev/null; }
fits() { [ "$(ask "$1" '"%d.%d" % sys.version_info[:2]')" = "$version" ]; }

find_python() {
  for python in .venv/bin/python "python$version" python3 "$(uv python find --system "$version" 2> /dev/null)"; do
    if fits "$python"; then echo "$python"; return; fi
  done
}

if [ -e .venv/pyvenv.cfg ] && ! fits .venv/bin/python; then
  stop ".venv was made with another Python than $version; remove it, and run this again"
fi
python=${PYTHON:-$(find_python)}
fits "$python" ||
  stop "This needs Python $version: get it with \`uv python install $version\` or from python.org, or name it: make PYTHON=/path/to/python$version"
compiler=${CXX:-$(ask "$python" 'sysconfig.get_config_var("CXX")')}
command -v "${compiler%% *}" > /dev/null ||
  stop "Building fairseq needs a C++ compiler, and there is no ${compiler%% *}: \`apt install g++\`, \`dnf install gcc-c++\` or \`xcode-select --install\`"
[ -f "$(ask "$python" 'sysconfig.get_path("include")')/Python.h" ] ||
  stop "Building fairseq needs Python's headers: \`apt install python$version-dev\` or \`dnf install python$version-devel\`"

echo "[1/3] Making .venv with Python $version" >&2
[ -x .venv/bin/pip ] || "$python" -m venv .venv
.venv/bin/pip install --quiet --constraint requirements.txt uv
install() { .venv/bin/uv pip install --python .venv --compile-bytecode --constraint requirements.txt "$@"; }

echo "[2/3] Fetching torch and the other libraries (3 GB), and building fairseq" >&2
install --quiet setuptools cython numpy
# The setting keeps this build apart from whole ones in uv's cache.
PYTHONPATH=$PWD/install/without_torch install --requirement requirements.txt \
  --no-build-isolation-package fairseq-fixed --config-settings-package fairseq-fixed:torch=without

echo "[3/3] Installing bow_fairseq" >&2
install --reinstall-package bow_fairseq --editable .
