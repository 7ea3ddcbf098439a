#!/bin/sh
# Installs the Debian packages that are missing for the given purposes.
# Usage: install_packages.sh [run] [c-tests] [test] [lint] [fuzz] [suricata]
set -eu

say() { echo "make: $*" >&2; }

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "this needs root, and there is no sudo: $*"
        exit 1
    fi
}

is_installed() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# The two conflict, so whichever is there stays. Hyperscan exists only for x86.
regex_engine() {
    if is_installed libvectorscan5 || [ "$(uname -m)" != x86_64 ]; then
        echo libvectorscan-dev
    else
        echo libhyperscan-dev
    fi
}

packages_for() {
    case $1 in
    run) echo gcc libc6-dev pkgconf python3 python3-venv libdpdk-dev libjansson-dev libpcre2-dev \
        libmd-dev zlib1g-dev "$(regex_engine)" ;;
    c-tests) echo libcmocka-dev qemu-user gcc-powerpc-linux-gnu libc6-dev-powerpc-cross ;;
    test) echo clang iproute2 ethtool curl nginx-light redis-server redis-tools openssl ;;
    lint) echo clang-format clang-tidy libclang-rt-dev ;;
    fuzz) echo clang libclang-rt-dev llvm ;;
    bench) echo iproute2 tcpreplay ;;
    suricata) ;;
    *) say "unknown purpose: $1" && exit 2 ;;
    esac
}

# One unreachable third-party source fails an update, and need not fail the install.
apt_update() {
    as_root apt-get update -qq || say "some package lists could not be updated"
}

# On a machine that has just started, unattended upgrades often hold the lock.
apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install -y -qq --no-install-recommends --no-remove "$@"
}

add_backports() {
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' |
        head -n 1)
    if [ -z "$mirror" ]; then
        say "apt knows no Debian mirror to take bookworm-backports from"
        exit 1
    fi
    list=/etc/apt/sources.list.d/bookworm-backports.list
    say "adding bookworm-backports in $list"
    echo "deb ${mirror%/} bookworm-backports main" | as_root tee "$list" >/dev/null
    apt_update
}

# Debian 12 itself has Suricata 6, and the reference is 7.
install_suricata() {
    if is_installed suricata; then
        version=$(dpkg-query --show --showformat '${Version}' suricata)
        dpkg --compare-versions "$version" ge 1:7 ||
            say "leaving Suricata $version as it is, although comparisons expect version 7"
        return
    fi
    say "installing the Debian package suricata"
    apt_update
    if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
        apt-cache madison suricata | grep -q bookworm-backports || add_backports
        apt_install suricata/bookworm-backports libhtp2/bookworm-backports
    else
        apt_install suricata
    fi
    if [ -d /run/systemd/system ]; then
        say "turning off the service that the package started: only its program is needed"
        as_root systemctl disable --now suricata
    fi
}

wanted=$(for purpose; do packages_for "$purpose"; done)
if ! command -v apt-get >/dev/null; then
    say "this is not Debian; the build needs your system's equivalents of:" $wanted
    exit 0
fi

missing=$(for package in $wanted; do is_installed "$package" || echo "$package"; done)
if [ -n "$missing" ]; then
    say "installing the missing Debian packages:" $missing
    apt_update
    apt_install $missing
fi
case " $* " in *" suricata "*) install_suricata ;; esac
