//! Timers and system information.

use crate::support::{Job, assert_contains, installed};

programs!(timers, system_info);

/// Two sockets of two cores with two threads each, on two nodes, beside a node of memory alone.
const SERVER: &str = r#"
mount -t tmpfs none /sys/devices/system && cd /sys/devices/system &&
put() { mkdir -p "${1%/*}" && echo "$2" >"$1"; } &&
put cpu/online 0-7 && put node/online 0-2 && put node/node2/cpulist '' &&
for cpu in 0 1 2 3 4 5 6 7; do
    core=$((cpu % 4)) socket=$((cpu % 4 / 2 * 2))
    put cpu/cpu$cpu/topology/thread_siblings_list $core,$((core + 4))
    list=$socket-$((socket + 1)),$((socket + 4))-$((socket + 5))
    put cpu/cpu$cpu/topology/core_siblings_list $list
    put node/node$((socket / 2))/cpulist $list
done &&
put cpu/cpu0/cpufreq/cpuinfo_max_freq 3700000 && put cpu/cpu0/cpufreq/cpuinfo_min_freq 800000 &&
for pair in level=2 type=Unified size=1280K coherency_line_size=128 ways_of_associativity=10; do
    put cpu/cpu0/cache/index0/${pair%=*} ${pair#*=}
done"#;

#[test]
fn a_server_is_described_from_the_kernels_files() {
    let Some(job) = Job::with_mounts(SERVER.trim()) else { return };
    let shown = job.bare(&[&installed("bin/papi_avail")]).exited(0).stdout;
    assert_contains(
        &shown,
        "CPU Max MHz              : 3700\n\
         CPU Min MHz              : 800\n\
         Total cores              : 8\n\
         SMT threads per core     : 2\n\
         Cores per socket         : 2\n\
         Sockets                  : 2\n\
         Cores per NUMA region    : 4\n\
         NUMA regions             : 3\n",
    );
    assert_contains(
        &job.bare(&[&installed("bin/papi_mem_info")]).exited(0).stdout,
        "Cache Information.\n\nL2 Unified Cache:\n  Total size:          1280 KB\n  \
         Line size:            128 B\n  Number of Lines:    10240\n  Associativity:         10\n",
    );
    job.bare(&[&crate::support::build(&job, "timers")]).exited(0);
}
