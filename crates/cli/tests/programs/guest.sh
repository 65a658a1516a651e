#!/bin/sh
# guest.sh HAZARD...: runs on the emulated machine, and prints its results as an archive.
PATH=$PWD:$PATH
out=/tmp/results
mkdir -m 777 $out

# Runs a command in an empty directory, which goes afterwards.
in_work() {
    mkdir -m 777 /tmp/work
    (cd /tmp/work && exec "$@" 2>&1)
    status=$?
    rm -rf /tmp/work
}

in_work nonius run -q -o $out/root.run -e instructions:u known_loops >$out/root.out
in_work nonius run -q -o $out/preset.run -e PAPI_TOT_INS:u known_loops >$out/preset.out
in_work su nobody -c "$PWD/nonius run -q -o $out/nobody.run $PWD/known_loops" >$out/nobody.out

for hazard; do
    { in_work "$hazard"; echo "status $status"; } >"$out/$hazard.bare"
    { in_work nonius run -q -o "$out/$hazard.run" "$hazard"; echo "status $status"; } >"$out/$hazard.out"
done

echo 3 >/proc/sys/kernel/perf_event_paranoid # Debian's default
in_work su nobody -c "$PWD/nonius run -o $out/forbidden.run $PWD/stdio_variants" >$out/forbidden.out

echo results:
tar -czC $out . | base64
