#!/bin/sh
# Prints the flags that build a program with the calipers of Nonius. See papiex-config(1).

usage='Usage: papiex-config [--cflags] [--libs] [--prefix] [--exec-prefix] [--version] [--help]'
script=$(readlink -f -- "$0") || exit
prefix=${script%/*/*}

refuse() {
    printf 'papiex-config: %s\n%s\n' "$1" "$usage" >&2
    exit 1
}

[ $# -gt 0 ] || refuse 'give at least one option'
lines=
for option; do
    case $option in
    --cflags) line=-I$prefix/include ;;
    --libs) line="-L$prefix/lib -lpapiex" ;;
    --prefix | --exec-prefix) line=${prefix:-/} ;;
    --version) line=@VERSION@ ;;
    --help) line=$usage ;;
    *) refuse "unknown option $option" ;;
    esac
    lines="$lines$line
"
done
printf %s "$lines"
