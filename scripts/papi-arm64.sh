# shellcheck shell=bash
# Sourced after setup.sh: Debian's PAPI for the emulated machine, to link against and to compare with.

# Prints the directory that holds its libraries. apt gets state of its own, as in pmu-vm.
debian_arm64_papi() {
    # shellcheck disable=SC2154
    local root=$tool_cache/papi-arm64
    if [[ ! -d $root/lib ]]; then
        local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
            -o "Dir::Cache=$root" -o "Dir::State::Lists=$root/lists" -o Dir::State::status=/dev/null
            -o APT::Sandbox::User="$(id -un)")
        rm -rf "$root" && mkdir -p "$root/lists/partial" && (
            cd "$root" && "${apt[@]}" update &&
                "${apt[@]}" download libpfm4 "$(dpkg-query -W -f '${Depends}' libpapi-dev |
                    grep -o 'libpapi[0-9.]*')" &&
                for package in ./*.deb; do dpkg-deb -x "$package" .; done &&
                mv usr/lib/aarch64-linux-gnu lib
        ) >&2 || return
    fi
    echo "$root/lib"
}
