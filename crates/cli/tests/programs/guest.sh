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

# measure NAME USER ARGUMENT...: keeps the output of `nonius run` in NAME.out, and its run in NAME.run.
measure() {
    name=$1 user=$2
    shift 2
    as "$user" nonius run -o "$out/$name.run" "$@" >"$out/$name.out"
}

as() {
    user=$1
    shift
    in_work su "$user" -c "PATH=$PATH exec $*"
}

# What `nonius doctor` and `nonius events` tell a user without rights.
ask() {
    as nobody nonius doctor >"$out/$1.doctor"
    as nobody nonius events >"$out/$1.events"
}

# The emulator translates code again at each new address.
echo 0 >/proc/sys/kernel/randomize_va_space
echo 'root:x:0:0::/tmp:/bin/sh' >>/etc/passwd
cp known_loops setuid_loops
cp static_loops setuid_static_loops
cp known_loops unreadable_loops
chmod 4755 setuid_*
chmod 711 unreadable_loops

measure root root -q -e instructions:u known_loops
measure preset root -q -e PAPI_TOT_INS:u known_loops
measure nobody nobody -q known_loops
measure killed nobody -q known_loops kill
measure static nobody -q static_loops
measure scaled root -q -e instructions:u,instructions:k,instructions:uk,r8:u,r8:k,r8:uk,r11:u,r11:k,r11:uk \
    known_loops
measure kernel nobody -q -e instructions:k,instructions:u known_loops
for program in setuid_loops setuid_static_loops unreadable_loops; do
    measure $program nobody -q $program
done
measure setuid_exec nobody -q env setuid_loops # env is static here, so no probe sees the exec
measure setuid_child nobody known_loops setuid_loops
ask allowed
measure region_by_call nobody -q -e instructions:u known_region
pmu=$(basename /sys/bus/event_source/devices/armv8*)
measure region_by_register nobody -q -e "$pmu/event=8,rdpmc=1/u" known_region
measure sampled nobody -q --sample-period 500009 split 50 turns
for program in direct concurrent tail_calls; do
    measure $program root -q $program
done

for hazard; do
    { in_work "$hazard"; echo "status $status"; } >"$out/$hazard.bare"
    { in_work nonius run -q -o "$out/$hazard.run" "$hazard"; echo "status $status"; } >"$out/$hazard.out"
done

for level in -1 0 1 2 3 4; do
    echo "$level" >/proc/sys/kernel/perf_event_paranoid
    measure "paranoid$level" nobody -q --sample -e instructions:u,instructions:k stdio_variants
    echo "status $status" >>"$out/paranoid$level.out"
done

echo 3 >/proc/sys/kernel/perf_event_paranoid # Debian's default
measure forbidden nobody stdio_variants
ask forbidden

echo results:
tar -czC $out . | base64
