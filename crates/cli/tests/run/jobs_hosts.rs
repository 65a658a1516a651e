//! One MPI job on two hosts, which are network namespaces with names of their own.

use crate::jobs::{json_of, runs, summaries, table};
use crate::jobs_mpi::assert_ring;
use crate::support::document::pick;
use crate::support::mpi::{Mpi, turn};
use crate::support::{Job, NONIUS, assert_contains, is_root, skip, source};
use serde_json::json;

// Over TCP, MPICH 4.0 hangs in MPI_Finalize even without Nonius.
cases!(check_merge: open_mpi(Mpi::Open), mpich(Mpi::Standard));

/// Runs `ring.c` with rank 0 on alpha and two more on beta, and returns standard error.
fn launch(mpi: Mpi, around: &[&str], inside: &[&str]) -> Option<(Job, String)> {
    let job = mpi.job()?;
    let namespaces =
        ["unshare", if is_root() { "-mnp" } else { "-rmnp" }, "--kill-child", "--mount-proc"];
    if !job
        .bare(&[&namespaces[..], &["ip", "link", "add", "type", "veth"]].concat())
        .status
        .success()
    {
        skip("network namespaces and veth");
        return None;
    }
    let (ring, _turn) = (mpi.compile(&job, "jobs/ring.c"), turn());
    let options = match mpi {
        Mpi::Open => {
            "--host alpha:1,beta:2 --mca plm rsh --mca plm_rsh_agent ../bin/agent --mca btl \
             self,tcp --mca oob_tcp_if_include wire --mca btl_tcp_if_include wire"
        }
        _ => {
            "-hosts alpha:1,beta:2 -launcher rsh -launcher-exec ../bin/agent -iface wire -genv \
             UCX_TLS self,tcp -genv UCX_NET_DEVICES wire"
        }
    };
    let (hosts, mpirun) = (source("jobs/two-hosts.sh"), mpi.tool("mpirun"));
    let options: Vec<_> = options.split(' ').collect();
    let words = [&namespaces[..], &["sh", &hosts], around, &[&mpirun], &options, inside, &[&ring]];
    let launched = job.bare(&words.concat()).exited(0);
    assert_eq!(launched.stdout, "3 ranks\n");
    Some((job, launched.stderr))
}

fn check_merge(_: &str, mpi: Mpi) {
    let Some((job, said)) = launch(mpi, &[], &["-n", "3", NONIUS, "run"]) else { return };
    assert_eq!(summaries(&said), 1, "{said}");
    let [run] = &runs(&job)[..] else { panic!("{:?}", runs(&job)) };
    let report = json_of(&job, run);
    assert_ring(&report);
    let hosts = table(&report["mpi"]["by_rank"], "rank host");
    assert_eq!(hosts, json!([[0, "alpha"], [1, "beta"], [2, "beta"]]));
}

#[test]
fn ranks_on_a_host_with_no_collector_are_named() {
    let Some((job, said)) = launch(Mpi::Open, &[NONIUS, "run"], &["-n", "3"]) else { return };
    let report = json_of(&job, &runs(&job)[0]);
    assert_eq!(pick(&report, "mpi/ranks mpi/missing_ranks"), json!([3, [1, 2]]));
    assert_contains(&said, "ranks 1");
    assert_contains(&job.bare(&[NONIUS, "report"]).exited(0).stdout, "nonius run --");
}
