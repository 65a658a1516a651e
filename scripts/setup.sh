# shellcheck shell=bash
# Sourced by the other scripts, from the top of the checkout: installs what is missing.

tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/nonius-dev
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# in_background COMMAND...: runs one command until await_background, which fails if it did.
in_background() {
    setsid "$@" &
    background=$!
    trap 'kill -- "-$background" 2>/dev/null || true' EXIT
}

await_background() {
    wait "$background"
    trap - EXIT
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        die "this needs root and there is no sudo; run it as root: $*"
    fi
}

update_package_lists() {
    [[ -n ${package_lists_updated-} ]] || as_root apt-get -qq update >&2
    package_lists_updated=1
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
    if ! have dpkg-query; then
        say "not a Debian system; install the equivalents of these yourself: $*"
        return
    fi
    local name missing=()
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${missing[@]}" >&2
}

# Both of Debian's MPI libraries, and two programs that use one.
need_mpi() {
    need_packages hpcc lammps lammps-examples libmpich-dev libopenmpi-dev mpich openmpi-bin
}

# The version of a package that apt would install; empty if there is none.
candidate() { LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p'; }

is_new_enough() { printf '%s\n' "$oldest_rust" "$1" | sort -C -V; }
have_rust() { have cargo && is_new_enough "$(rustc --version 2>/dev/null | cut -d' ' -f2)"; }

# Puts a Rust that can build the workspace on the path, leaving the user's default alone.
need_rust() {
    need_packages ca-certificates gcc libc6-dev
    have_rust && return
    if ! have rustup && have apt-cache; then
        update_package_lists
        if [[ -n $(candidate rustup) ]]; then
            need_packages rustup
        elif is_new_enough "$(candidate rustc-web)"; then
            # Debian 12 has no rustup, but keeps a current Rust for its browsers.
            need_packages rustc-web cargo-web rustfmt-web rust-web-clippy
        fi
    fi
    if ! have_rust && have rustup &&
        rustup toolchain install "$oldest_rust" --no-self-update --profile minimal >&2; then
        export RUSTUP_TOOLCHAIN=$oldest_rust
    fi
    have_rust || use_conda_rust ||
        die "found no way to get Rust $oldest_rust or later; install rustup and run this again"
}

# unpack_arm64_packages DIRECTORY PACKAGE...: makes the directory anew. apt gets state of its own
# there, which spares the host a second architecture.
unpack_arm64_packages() {
    local root=$1 package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::Cache=$root" -o "Dir::State::Lists=$root/lists" -o Dir::State::status=/dev/null
        -o APT::Sandbox::User="$(id -un)")
    rm -rf "$root" && mkdir -p "$root/lists/partial" &&
        (cd "$root" && "${apt[@]}" update && "${apt[@]}" download "${@:2}") >&2 || return
    for package in "$root"/*.deb; do
        dpkg-deb -x "$package" "$root" || return
    done
}

# Prints the directory of Debian's PAPI libraries for the emulated machine.
debian_arm64_papi() {
    local root=$tool_cache/papi-arm64 library
    if [[ ! -d $root/lib ]]; then
        library=$(dpkg-query -W -f '${Depends}' libpapi-dev | grep -o 'libpapi[0-9.]*') &&
            unpack_arm64_packages "$root" libpfm4 "$library" &&
            mv "$root/usr/lib/aarch64-linux-gnu" "$root/lib" || return
    fi
    echo "$root/lib"
}

# Prints the path of Debian's promtool. It is only unpacked, since its package would start a server.
debian_promtool() {
    local root=$tool_cache/promtool package=promtool
    command -v promtool && return
    if [[ ! -x $root/promtool ]]; then
        have apt-get && update_package_lists || return
        [[ -n $(candidate $package) ]] || package=prometheus
        rm -rf "$root" && mkdir -p "$root" &&
            (cd "$root" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $package) >&2 &&
            dpkg-deb --fsys-tarfile "$root"/*.deb |
            tar -x -C "$root" --strip-components 3 ./usr/bin/promtool && rm "$root"/*.deb || return
    fi
    echo "$root/promtool"
}

# conda_prefix NAME PACKAGE...: prints a directory of the cache that has these conda-forge packages.
conda_prefix() {
    local prefix=$tool_cache/$1
    if [[ ! -e $prefix/.complete ]]; then
        have micromamba || return
        say "installing $1 from conda-forge in $prefix"
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" -c conda-forge "${@:2}" >&2 || return
        touch "$prefix/.complete"
    fi
    echo "$prefix"
}

# Prints the path of a Python that has the readers of `nonius export`'s output.
python_with_readers() {
    local packages=(duckdb==2.0.1 perfetto==0.59.1 protobuf==7.37.1)
    local home=$tool_cache/readers
    if [[ $(cat "$home/.complete" 2>/dev/null) != "${packages[*]}" || ! -x $home/bin/python ]]; then
        say "installing ${packages[*]} in $home"
        python3 -m venv --clear "$home" && "$home/bin/pip" install --quiet "${packages[@]}" >&2 || return
        echo "${packages[*]}" >"$home/.complete"
    fi
    echo "$home/bin/python"
}

# Prints the prefix of conda-forge's PAPI 7.2.
conda_papi() { conda_prefix papi-7.2.0 --no-deps papi=7.2.0; }

# conda_sysroot VERSION: prints the root of a system that has that glibc.
conda_sysroot() {
    local machine platform prefix root
    machine=$(uname -m) && platform=linux-${machine#x86_}
    prefix=$(conda_prefix "sysroot-$1" "sysroot_$platform=$1" \
        libgcc-ng=9.5.0 "libgcc-devel_$platform=9.5.0") || return
    root=$prefix/$machine-conda-linux-gnu/sysroot
    # The host's unwinder, shared or static, would need the host's glibc.
    [[ -e $root/lib64/libgcc_eh.a ]] ||
        cp "$prefix"/lib/{libgcc_s.so.1,gcc/*/*/libgcc_eh.a} "$root/lib64/" || return
    echo "$root"
}

# write_compiler FILE SYSROOT: makes a `cc` that compiles and links for that system.
write_compiler() {
    # With --sysroot alone, gcc still looks first among the host's start files and libraries.
    printf '#!/bin/bash\nexec cc %q %q %q %q "$@"\n' \
        "--sysroot=$2" "-B$2/usr/lib64" "-L$2/lib64" "-L$2/usr/lib64" >"$1"
    chmod +x "$1"
}

# Puts conda-forge's Rust, with its aarch64 library, first on the path.
use_conda_rust() {
    local prefix
    prefix=$(conda_prefix "rust-$oldest_rust" "rust=$oldest_rust" \
        "rust-std-aarch64-unknown-linux-gnu=$oldest_rust") || return
    PATH=$prefix/bin:$PATH
}

is_new_node() { printf '%s\n' 20.19 "$1" | sort -C -V; }
have_node() { have npm && is_new_node "$(node --version | tr -d v)"; }

# Puts a Node.js that is new enough on the path: the user's, Debian's or conda-forge's.
need_node() {
    local prefix
    have_node && return
    if have apt-cache && update_package_lists && is_new_node "$(candidate nodejs)"; then
        need_packages nodejs npm
    fi
    have_node || { prefix=$(conda_prefix node-22 nodejs=22) && PATH=$prefix/bin:$PATH; }
}

# npm_packages NAME@VERSION...: prints a node_modules of the cache that has these.
npm_packages() {
    local prefix
    prefix=$tool_cache/npm-$(cksum <<<"$*" | cut -d' ' -f1)
    if [[ ! -e $prefix/.complete ]]; then
        say "installing $* in $prefix"
        npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error \
            "$@" >&2 || return
        touch "$prefix/.complete"
    fi
    echo "$prefix/node_modules"
}
