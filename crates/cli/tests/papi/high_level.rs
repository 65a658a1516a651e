//! Regions with their output, the rate calls, and the calls of PAPI 5.

use crate::support::{
    Finished, Job, Running, assert_contains, build, build_with, installed, passed, without_pmu,
};
use serde_json::{Value, json};
use std::fs;

const WORD_0: &str = "mem:0x20000000/8:w";
const WORD_1: &str = "mem:0x20000008/8:w";
const OUTPUT: &str = "papi_hl_output";

programs!(rates, pmu_high_level);

struct Regions {
    job: Job,
    program: String,
}

impl Regions {
    fn on(job: Job) -> Self {
        Self { program: build(&job, "regions"), job }
    }

    fn start(&self, variables: &[&str], arguments: &[&str]) -> Running {
        let events = format!("PAPI_EVENTS={WORD_0}");
        let words = [&["env", &events], variables, &[&self.program], arguments].concat();
        Running::start(&mut self.job.command(&words))
    }

    fn run(&self, variables: &[&str], arguments: &[&str]) -> Option<Finished> {
        passed(self.start(variables, arguments).finish())
    }

    fn list(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.job.path(&format!("work/{directory}"))).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// In the order of their names.
    fn files(&self, directory: &str) -> Vec<Value> {
        let read = |name| fs::read(self.job.path(&format!("work/{directory}/{name}"))).unwrap();
        self.list(directory)
            .iter()
            .map(|name| serde_json::from_slice(&read(name)).unwrap())
            .collect()
    }

    /// For each output directory, the present one first: the name of each file's first region.
    fn runs(&self) -> Vec<String> {
        let name = |file: &Value| {
            file["threads"]["0"]["regions"]["0"]["name"].as_str().unwrap().to_owned()
        };
        let names = |it: &String| self.files(it).iter().map(name).collect::<Vec<_>>().join(" ");
        self.list("").iter().filter(|it| it.starts_with(OUTPUT)).map(names).collect()
    }
}

/// Each region of each thread as `name=stores`, with a mark if it is unfinished.
fn stores(file: &Value) -> Vec<String> {
    let members =
        |object: &Value| object.as_object().unwrap().values().cloned().collect::<Vec<_>>();
    let show = |region: Value| {
        let [name, count] = ["name", WORD_0].map(|key| region[key].as_str().unwrap());
        format!("{name}={count}{}", if region["unfinished"] == "1" { " open" } else { "" })
    };
    members(&file["threads"])
        .iter()
        .flat_map(|thread| members(&thread["regions"]))
        .map(show)
        .collect()
}

fn number(value: &Value) -> u64 {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn nested_regions_and_reads_count_exactly() {
    let it = Regions::on(Job::new());
    let events = format!("PAPI_EVENTS={WORD_0}=delta, nonsense,{WORD_1} = instant");
    let variables = [&events, "PAPI_OUTPUT_DIRECTORY=new/place", "PAPI_REPORT=1", "PMI_RANK=12"];
    let Some(run) = it.run(&variables, &["nested"]) else { return };
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert_contains(&run.stderr, "unknown event `nonsense`");
    let path = it.job.path("work/new/place/papi_hl_output/rank_000012.json");
    let text = fs::read_to_string(path).unwrap();
    assert_eq!(run.stdout, format!("the program's own line\n{text}"));

    let mut file: Value = serde_json::from_str(&text).unwrap();
    let definition = |kind| json!({"component": "perf_event", "type": kind});
    assert_eq!(file["papi_version"], "7.2.0.0");
    assert_eq!(
        file["event_definitions"],
        json!({WORD_0: definition("delta"), WORD_1: definition("instant")})
    );
    let megahertz = number(&file["max_cpu_rate_mhz"]);
    let regions = &mut file["threads"]["0"]["regions"];
    let [outer, inner] = ["0", "1"].map(|id| number(&regions[id]["real_time_nsec"]));
    assert!(0 < inner && inner < outer);
    assert_eq!(number(&regions["0"]["cycles"]), outer * megahertz / 1000);
    for region in regions.as_object_mut().unwrap().values_mut() {
        region.as_object_mut().unwrap().retain(|key, _| key != "cycles" && key != "real_time_nsec");
    }
    let expected = json!({
        "0": {"name": "outer", "parent_region_id": "-1", WORD_0: "4328", WORD_1: "105"},
        "1": {"name": "inner", "parent_region_id": "0", WORD_0: "20", WORD_1: "100"},
        "2": {
            "name": "inner", "parent_region_id": "0",
            WORD_0: {"region_value": "4307", "read_1": "300", "read_2": "4300"},
            WORD_1: {"region_value": "105", "read_1": "100", "read_2": "105"},
        },
        "3": {"name": "\"\\\n\u{fffd}", "parent_region_id": "-1", WORD_0: "2", WORD_1: "105"},
    });
    assert_eq!(*regions, expected);
}

#[test]
fn the_other_variables_take_effect() {
    let it = Regions::on(Job::new());
    let variables = ["PAPI_MULTIPLEX=1", "PAPI_HL_VERBOSE=1", "PAPI_HL_THREAD_MULTIPLE=0"];
    let Some(run) = it.run(&variables, &["nested"]) else { return };
    assert_contains(&run.stderr, WORD_0);
    assert_contains(&run.stderr, &it.list(OUTPUT)[0]);
    let file = &it.files(OUTPUT)[0];
    assert_eq!(file["event_definitions"][WORD_0]["multiplexed"], "1");
    assert_eq!(file["threads"]["0"]["regions"]["0"][WORD_0], "4328");
}

#[test]
fn unbalanced_regions_are_written_and_marked() {
    let it = Regions::on(Job::new());
    let Some(run) = it.run(&[], &["misuse"]) else { return };
    assert_eq!(
        stores(&it.files(OUTPUT)[0]),
        ["a=11", "crossing=110", "shut down=3 open", "left open=5 open"]
    );
    assert_eq!(it.files(OUTPUT)[0]["event_definitions"]["unfinished"]["type"], "delta");
    assert_contains(&run.stderr, "region \"shut down\" was never ended");
    assert_eq!(run.stderr.lines().count(), 2, "{}", run.stderr);
}

#[test]
fn threads_that_have_ended_or_still_run_are_written() {
    let it = Regions::on(Job::new());
    let Some(_) = it.run(&[], &["threads"]) else { return };
    let mut found = stores(&it.files(OUTPUT)[0]);
    found.sort();
    assert_eq!(found[..3], ["abandoned=9 open", "main=2", "still running=9 open"]);
    assert_eq!(found[3..], Vec::from_iter((100..108).map(|count| format!("work={count}"))));
}

#[test]
fn a_forked_child_writes_only_its_own_regions() {
    let it = Regions::on(Job::new());
    let Some(_) = it.run(&["SLURM_PROCID=3"], &["forks"]) else { return };
    assert_eq!(Vec::from_iter(it.files(OUTPUT).iter().map(stores)), [["child=20"], ["parent=1"]]);
    assert_eq!(it.list(OUTPUT)[1], "rank_000003.json");
}

#[test]
fn only_an_earlier_run_is_set_aside() {
    let it = Regions::on(Job::new());
    let one = |variables: &[&str], name| it.run(variables, &["one", name]).unwrap();
    one(&[], "first");
    one(&[], "second");
    assert_eq!(it.runs(), ["second", "first"]);

    // These ranks do not overlap in time. The second job is the larger, and its last rank ends first.
    for (job, rank) in [("a", 0), ("a", 1), ("b", 2), ("b", 0), ("b", 1), ("b", 0)] {
        let variables = [format!("OMPI_COMM_WORLD_RANK={rank}"), format!("PMIX_NAMESPACE={job}")];
        it.run(&[&variables[0], &variables[1]], &["one", &format!("{job}{rank}")]).unwrap();
    }
    assert_eq!(it.runs(), ["b0", "first", "second", "a0 a1", "b0 b1 b2"]);
}

#[test]
fn ranks_that_end_together_share_one_directory() {
    let it = Regions::on(Job::new());
    for round in ["x", "y"] {
        // Nothing names the job, as under a launcher with a different parent on each host.
        let start = |rank| {
            let variables = [format!("PMI_RANK={rank}"), format!("PMI_JOBID={rank}")];
            it.start(&[&variables[0], &variables[1]], &["one", round, round])
        };
        let mut ranks: Vec<_> = (0..16).map(start).collect();
        ranks.iter().for_each(|rank| assert_eq!(rank.line(1), "waiting"));
        it.job.write(&format!("work/{round}"), "");
        ranks.iter_mut().for_each(|rank| _ = rank.finish().exited(0));
    }
    assert_eq!(it.runs(), [["y"; 16].join(" "), ["x"; 16].join(" ")]);
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let it = Regions::on(Job::new());
    it.job.write("work/file", "");
    let run = it.run(&["PAPI_OUTPUT_DIRECTORY=file"], &["one", "a"]).unwrap();
    assert_contains(
        &run.stderr,
        &format!("cannot write the regions under {}", it.job.path("work/file")),
    );
}

#[test]
fn with_no_pmu_regions_get_their_times_or_an_estimate() {
    let Some(job) = without_pmu() else { return };
    let it = Regions::on(job);
    let run = it.run(&["PAPI_EVENTS="], &["one", "a"]).unwrap();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert_contains(&run.stderr, "no PMU");
    let file = &it.files(OUTPUT)[0];
    let keys = file["threads"]["0"]["regions"]["0"].as_object().unwrap().keys();
    let mut keys = Vec::from_iter(keys);
    keys.sort();
    assert_eq!(keys, ["cycles", "name", "parent_region_id", "real_time_nsec"]);

    assert_eq!(it.run(&["PAPI_EVENTS=", "NONIUS_ESTIMATE=1"], &["one", "a"]).unwrap().stderr, "");
    let file = &it.files(OUTPUT)[0];
    assert_contains(
        file["event_definitions"]["PAPI_TOT_CYC"]["estimate"].as_str().unwrap(),
        "CPU time",
    );
    assert!(number(&file["threads"]["0"]["regions"]["0"]["PAPI_TOT_CYC"]) > 0);
}

#[test]
fn with_no_pmu_each_rate_says_why_it_fails() {
    let Some(job) = without_pmu() else { return };
    let reasons = job.bare(&[&build(&job, "rates_refused")]).exited(0).stderr;
    assert_eq!(reasons.lines().filter(|line| line.contains("has no PMU")).count(), 7, "{reasons}");
}

#[test]
fn a_static_link_writes_its_regions_too() {
    let job = Job::new();
    let flags = ["-I", &installed("include"), &installed("lib/libpapi.a")];
    let it = Regions { program: build_with(&job, "regions", &flags), job };
    for name in ["first", "second"] {
        it.run(&[], &["one", name]).unwrap();
    }
    assert_eq!(it.runs(), ["second", "first"]);
}

#[test]
fn the_list_may_be_untidy_but_not_endless() {
    let it = Regions::on(Job::new());
    let events = format!("PAPI_EVENTS=\u{feff}{WORD_0} = Delta,\r\n{WORD_1}=INSTANT\r");
    let Some(run) = it.run(&[&events, "PAPI_REPORT=1"], &["one", "a"]) else { return };
    assert_eq!(run.stderr, "");
    assert_contains(&run.stdout, "\"instant\"");
    let events = format!("PAPI_EVENTS={}", "faults,".repeat(1025));
    assert_contains(&it.run(&[&events], &["one", "a"]).unwrap().stderr, "the limit is 1024");
}
