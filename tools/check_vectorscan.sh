#!/bin/sh
# Builds the data plane against Vectorscan and checks that the example gives the same alerts.
# Its packages conflict with Hyperscan's, so they are unpacked into FOLDER, not installed.
# Usage: check_vectorscan.sh FOLDER WEIR_RUN_FLAGS...
set -eu

mkdir -p "$1"
folder=$(realpath "$1")
shift
libraries=$folder/root/usr/lib/$(gcc -print-multiarch)

if [ ! -e "$folder/libhs.pc" ]; then
    (
        cd "$folder"
        download() { apt-get download -qq -o APT::Sandbox::User=root libvectorscan5 libvectorscan-dev; }
        download || { apt-get update -qq && download; }
        for package in *.deb; do dpkg --extract "$package" root; done
        sed "s|=/usr|=$folder/root/usr|" "$libraries/pkgconfig/libhs.pc" >libhs.pc
    )
fi

[ -e "$folder/build/build.ninja" ] ||
    meson setup "$folder/build" -Dtests=disabled -Ddebug=false -Doptimization=0 -Db_lto=false \
        -Dpkg_config_path="$folder"
ninja -C "$folder/build" targets/dpdk/weir-dpdk
weir run "$@" -l "$folder/expected" >/dev/null

export WEIR_DPDK="$folder/build/targets/dpdk/weir-dpdk" LD_LIBRARY_PATH="$libraries"
ldd "$WEIR_DPDK" | grep -F "$libraries/libhs"
weir run "$@" -l "$folder/logs" >/dev/null
test -s "$folder/logs/eve.json"
cmp "$folder/expected/eve.json" "$folder/logs/eve.json"
echo "Vectorscan gives the same alerts."
