#!/bin/sh
# Installs the last commit with pip, by way of an sdist and a wheel, removes all the sources, and
# runs the example from another folder.
# Usage: check_install.sh CAPTURE
set -eu

capture=$(realpath "$1")
rules=$(realpath examples/example.rules)
policy=$(realpath examples/redis.yaml)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The packaging is on trial, not the compiler, and this takes less time.
export CFLAGS="-O0 -fno-lto" CXXFLAGS=-O0 PIP_DISABLE_PIP_VERSION_CHECK=1

mkdir "$work/source"
git archive HEAD | tar -x -C "$work/source"
cd "$work"
python3 -m venv venv
venv/bin/pip install --quiet --no-compile build 'setuptools>=77'
venv/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log && exit 1; }
venv/bin/pip install --quiet --no-compile dist/*.whl

# Without its libraries, a build must name their packages.
PKG_CONFIG_LIBDIR=/absent venv/bin/python -m build --wheel --no-isolation \
    --skip-dependency-check source 2>&1 | grep 'apt install .*libdpdk-dev'
rm -rf source dist

venv/bin/weir doctor
venv/bin/weir run -S "$rules" -r "$capture" -l logs --ips --policy "$policy"
grep -q '"action":"blocked"' logs/eve.json
venv/bin/weir plan -S "$rules" -r "$capture" >/dev/null
