//! What the page is given. How it is drawn is tested in a browser, by the `nonius` package.

use crate::jobs::{self, MIB, MS};
use crate::parallel::{self, RECEIVE, ring};
use crate::random;
use nonius_profile::{FileKind, Profile};
use nonius_report::html::{JobState, write_html, write_page_data};
use serde_json::{Value, json};

fn page_of(profile: &Profile, state: JobState) -> Value {
    let mut bytes = Vec::new();
    write_page_data(profile, None, state, &mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn page(profile: &Profile) -> Value {
    page_of(profile, JobState::Saved)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn each<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    list(items).iter().map(|item| item[key].as_str().unwrap()).collect()
}

fn blocks(page: &Value) -> impl Iterator<Item = &Value> {
    list(&page["sections"]).iter().flat_map(|section| list(&section["blocks"]))
}

fn block<'a>(page: &'a Value, title: &str) -> &'a Value {
    blocks(page).find(|block| block["title"] == title).unwrap_or_else(|| panic!("no {title}"))
}

/// The cell of a table, by the name of its row and the title of its column.
fn cell<'a>(table: &'a Value, name: &str, title: &str) -> &'a Value {
    let row = each(&table["rows"], "name").iter().position(|it| *it == name).unwrap();
    let column = each(&table["columns"], "title").iter().position(|it| *it == title).unwrap();
    &table["rows"][row]["cells"][column]
}

fn verdict(page: &Value) -> Vec<&str> {
    each(&list(&page["sections"][0]["blocks"]).last().unwrap()["facts"], "text")
}

#[test]
fn sections_without_data_are_left_out() {
    assert_eq!(
        each(&page(&jobs::solver())["sections"], "id"),
        ["verdict", "processes", "files", "counters"]
    );
    let parallel = ["verdict", "processes", "files", "mpi", "ranks", "counters", "gaps"];
    assert_eq!(each(&page(&ring(&[400; 4]))["sections"], "id"), parallel);
    let regions = page(&crate::regions::marked());
    assert_eq!(each(&regions["sections"], "id")[2], "regions");
}

#[test]
fn the_verdict_names_the_rank_that_others_wait_for() {
    let page = page(&ring(&[400, 400, 800, 400]));
    let findings = &page["sections"][0]["blocks"][0]["findings"];
    assert_eq!(each(findings, "id"), ["rank-imbalance"]);
    assert!(each(findings, "place")[0].contains("rank 2 in MPI_Barrier at app.c:42"), "{findings}");
    assert_eq!(verdict(&page)[0], "4 ranks of app on 1 host, at 50% parallel efficiency.");
    let work = &block(&page, "Load per rank")["series"][0]["values"];
    assert_eq!(work, &json!([400 * MS, 400 * MS, 800 * MS, 400 * MS]));
    let messages = &block(&page, "Communication matrix")["layers"][1]["values"];
    assert_eq!(messages, &json!([0, 10, 0, 0, 0, 0, 10, 0, 0, 0, 0, 10, 10, 0, 0, 0]));
}

#[test]
fn a_running_job_is_not_called_a_deadlock() {
    let mut job = ring(&[400; 4]);
    for process in job.processes.iter_mut().filter(|it| it.mpi.is_some()) {
        parallel::kill_in(process, "MPI_Recv", RECEIVE, None);
    }
    let stopped = "Every rank seen was in an MPI call, as in a deadlock or an MPI error.";
    assert_eq!(verdict(&page(&job))[1], stopped);
    let running = page_of(&job, JobState::Running);
    assert_eq!(verdict(&running)[1], "No rank holds the others up.");
    assert_eq!(
        each(&block(&running, "Where the ranks are now")["rows"], "name"),
        ["in MPI_Recv at app.c:21"]
    );
}

#[test]
fn what_was_not_measured_is_not_zero() {
    let page = page(&jobs::static_and_partial());
    let tiles = &blocks(&page).find(|it| it["type"] == "tiles").unwrap()["tiles"];
    assert_eq!(
        each(tiles, "value"),
        ["≥ 5.90 s", "≥ 2.00 MiB", "not measured", "not measured", "1"]
    );
    let parts = each(&block(&page, "Where the time went")["parts"], "label");
    assert_eq!(parts, ["Computing", "Waiting for a CPU", "Other"]);
}

#[test]
fn counters_and_metrics_say_what_they_mean() {
    let page = page(&jobs::solver());
    let counted = block(&page, "Counted events");
    assert_eq!(cell(counted, "cycles", "Meaning"), "Core clock ticks while the thread runs.");
    assert_eq!(cell(counted, "instructions", "Status"), "scaled from 50%");
    let ipc = nonius_analysis::derived::TABLE.iter().find(|it| it.id == "ipc").unwrap();
    assert_eq!(cell(block(&page, "Derived metrics"), ipc.name, "Meaning"), ipc.description);
}

#[test]
fn many_ranks_are_binned_without_hiding_the_slow_one() {
    let mut work_ms = vec![400; 1280];
    (work_ms[1234], work_ms[1111]) = (900, 100);
    let page = page(&ring(&work_ms));
    let load = block(&page, "Load per rank");
    assert_eq!(load["x"]["names"][123], "Ranks 1230-1239: rank 1234");
    assert_eq!(load["series"][0]["values"][123], 900 * MS);
    let messages = list(&block(&page, "Communication matrix")["layers"][1]["values"]);
    let sum: u64 = messages.iter().map(|it| it.as_u64().unwrap()).sum();
    assert_eq!((messages.len(), sum), (128 * 128, 1280 * 10));
    let ranks = block(&page, "Each rank");
    assert_eq!(cell(ranks, "rank 1234", "Outside MPI"), &json!(["900 ms", 900 * MS]));
    assert_eq!(cell(ranks, "rank 1111", "Outside MPI")[0], "100 ms");
    assert!(ranks["cut"].as_str().unwrap().starts_with("Listed: 1,000 of 1,280 ranks"));
}

#[test]
fn many_files_are_cut_to_the_leaders_under_an_exact_sum() {
    let mut job = jobs::job("loader", 1000, None);
    for number in 0..3000 {
        let written = u64::from(number == 7);
        let path = format!("/data/{number}.bin");
        jobs::add_file(&mut job, path.as_bytes(), FileKind::File, MIB + number * 4096, written);
    }
    let page = page(&job);
    let files = block(&page, "Files");
    assert_eq!(cell(files, "/data/*.bin", "Read")[1], 3000 * MIB + 4096 * 2999 * 1500);
    assert_eq!(cell(files, "/data/2999.bin", "Read")[1], MIB + 2999 * 4096);
    assert_eq!(cell(files, "/data/7.bin", "Written")[1], 1);
    assert_eq!(files["rows"][0]["aside"], "3,000 files, 700 listed");
    assert!(files["cut"].as_str().unwrap().starts_with("Listed: 700 of 3,000 files"));
}

#[test]
fn any_job_gives_sound_tables_and_no_markup() {
    let tags = |job: &Profile| {
        let mut html = Vec::new();
        write_html(job, None, &mut html).unwrap();
        html.iter().filter(|&&byte| byte == b'<').count()
    };
    let own_tags = tags(&Profile::default());
    for seed in 0..100 {
        let mut job = random::any_job(seed);
        job.run.command.push("</script><!--".into());
        assert_eq!(tags(&job), own_tags, "seed {seed}");
        let page = page(&job);
        random::assert_harmless(&page.to_string(), seed);
        for table in blocks(&page).filter(|block| block["type"] == "table") {
            let keys = std::collections::HashSet::<_>::from_iter(each(&table["rows"], "key"));
            assert_eq!(keys.len(), list(&table["rows"]).len(), "seed {seed}");
            for (index, row) in list(&table["rows"]).iter().enumerate() {
                assert_eq!(list(&row["cells"]).len(), list(&table["columns"]).len(), "seed {seed}");
                assert!(row["parent"].as_u64().is_none_or(|parent| parent < index as u64));
            }
        }
    }
}
