//! MPI jobs whose ranks each have a stream.

use super::{Analyzer, assert_alike, assert_events_equal_tallies, assert_prometheus_accepts};
use super::{own_host, served};
use crate::jobs::{json_of, table};
use crate::support::document::{pick, row};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{NONIUS, is_root, skip, source};
use serde_json::json;

#[test]
fn two_jobs_stream_to_one_analyzer_across_namespaces() {
    let Some(mut job) = Mpi::Open.job().filter(|_| Mpi::Mpich.is_installed()) else { return };
    Mpi::Mpich.set_up(&mut job);
    let namespaces =
        ["unshare", if is_root() { "-mnp" } else { "-rmnp" }, "--kill-child", "--mount-proc"];
    let trial = ["unshare", "--time", "--fork", "ip", "link", "add", "type", "veth"];
    if !job.bare(&[&namespaces[..], &trial].concat()).status.success() {
        return skip("network and time namespaces, and veth");
    }
    Mpi::Open.compile(&job, "serve/late.c");
    Mpi::Mpich.compile(&job, "jobs/ring.c");
    let scripts = ["jobs/two-hosts.sh", "serve/two-jobs.sh"].map(source);
    let turn = turn();
    let script = ["sh", &scripts[0], "sh", &scripts[1], NONIUS];
    assert_eq!(job.bare(&[&namespaces[..], &script].concat()).exited(0).stdout, "2 ranks\n");
    drop(turn);

    let listing = job.bare(&["ls", "served"]).stdout;
    let all: Vec<_> = listing.lines().map(|it| json_of(&job, &format!("served/{it}"))).collect();
    assert_eq!(all.len(), 2);
    let [late, ring] = ["late", "ring"].map(|name| {
        let local = json_of(&job, name);
        let theirs = all.iter().find(|it| it["command"] == local["command"]).unwrap();
        let analyses = assert_alike(theirs.clone(), &local);
        assert_events_equal_tallies(&analyses, &local);
        analyses
    });
    assert_eq!(pick(&ring, "events/clock_error_ns waits/matched_messages"), json!([0, 2]));

    let clocks = ["alpha", "beta"].map(|host| row(&late["events"]["clocks"], "host", host));
    assert!(clocks.iter().all(|clock| clock["measured"] == true));
    let [alpha, beta] = clocks.map(|clock| clock["offset_ns"].as_i64().unwrap());
    let error_ns = late["events"]["clock_error_ns"].as_u64().unwrap();
    assert!((alpha - beta).abs_diff(100_000_000_000_000) <= error_ns, "{}", late["events"]);
    assert_eq!(pick(&late["waits"], "matched_messages reversed_messages"), json!([10, 0]));
    let cause = row(&late["waits"]["causes"], "call", "MPI_Send");
    assert_eq!(pick(cause, "kind rank line"), json!(["late_sender", 1, 17]));
}

#[test]
fn the_parts_of_several_analyzers_merge() {
    let Some(job) = Mpi::Open.job() else { return };
    let ring = Mpi::Open.compile(&job, "jobs/ring.c");
    let analyzers = ["served", "served", "apart"]
        .map(|it| Analyzer::with(&job, &["--listen", &format!("{}:0", own_host()), "--dir", it]));
    let addresses = analyzers.each_ref().map(|it| it.address.as_str()).join(",");
    let run = [NONIUS, "run", "-q", "-o", "local", "--lossless", "--stream", &addresses, &ring];
    let turn = turn();
    job.bare(&words(&Mpi::Open.launch(4, &run))).exited(0);
    drop(turn);

    assert!(analyzers.iter().all(|it| it.sample("nonius_received_events_total") > 0));
    let metrics = analyzers[0].get("/metrics");
    assert_prometheus_accepts(&job, &metrics);
    assert!(metrics.contains(",function=\"MPI_Sendrecv\"} 6000\n"), "{metrics}");
    let ranks_in = |parent| table(&served(&job, parent)["mpi"]["by_rank"], "rank");
    assert_eq!([ranks_in("served"), ranks_in("apart")], [json!([[0], [1], [2]]), json!([[3]])]);
    assert_eq!(served(&job, "served")["complete"], false);

    drop(analyzers);
    job.bare(&["cp", "-r", "apart/.", "served"]).exited(0);
    let local = json_of(&job, "local");
    let analyses = assert_alike(served(&job, "served"), &local);
    assert_events_equal_tallies(&analyses, &local);
    // Only ranks 0 and 1 have one analyzer.
    assert_eq!(pick(&analyses, "events/streams waits/matched_messages"), json!([4, 1]));
}
