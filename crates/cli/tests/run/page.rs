//! The HTML report and the live page, in Chromium. The checks are in `tests/browser`.

use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS, Running, send, skip, source};
use std::path::PathBuf;
use std::process::Command;

const NODE_MODULES: &str = "NONIUS_TEST_NODE_MODULES";
const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--$POLICY";

/// The command that runs a script of `tests/browser`. `None` is a reported skip.
pub fn browser(script: &str) -> Option<Command> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let chromium =
        std::env::split_paths(&on_path).map(|it| it.join("chromium")).find(|it| it.exists());
    let (Some(chromium), Some(modules)) = (chromium, std::env::var_os(NODE_MODULES)) else {
        skip(&format!("chromium, and a directory with playwright-core in {NODE_MODULES}"));
        return None;
    };
    let mut node = Command::new("node");
    let script = PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/browser", script]);
    node.env("NODE_PATH", modules).args([script, chromium]);
    Some(node)
}

#[test]
fn the_report_answers_clicks_and_keys_and_makes_no_request() {
    let (Some(mut browser), Some(mut job)) = (browser("report.cjs"), Mpi::Open.job()) else {
        return;
    };
    let program = Mpi::Open.compile(&job, "page/late.c");
    job.options(&["--trace"]);
    let command = Mpi::Open.launch(2, &[&program, &MARKUP.replace('/', "")]);
    let turn = turn();
    job.run(&[&["env", &format!("NOTE={MARKUP}")], &words(&command)[..]].concat()).exited(0);
    drop(turn);
    let plugin = format!(r#"echo=cat >/dev/null; echo '{{"said": "{MARKUP}"}}'"#);
    let (run, file) = (job.path("run"), job.path("report.html"));
    job.bare(&[NONIUS, "report", &run, "--format", "html", "-o", &file, "--analysis", &plugin])
        .exited(0);
    Running::start(browser.args([&file, MARKUP])).finish().exited(0);
}

#[test]
fn the_flame_graph_and_the_timeline_answer_clicks_and_keys() {
    let Some(mut browser) = browser("samples.cjs") else { return };
    let mut job = Job::new();
    job.options(&["--sample", "--sample-event", "cpu-clock:u"]);
    let program = job.compile("samples/split.c");
    job.bare(&[
        "objcopy",
        "--strip-debug",
        "--redefine-sym",
        &format!("light={}", MARKUP.replace('=', "")),
        &program,
    ])
    .exited(0);
    job.run(&[&program, "1600"]).exited(0);
    let (run, file) = (job.path("run"), job.path("report.html"));
    job.bare(&[NONIUS, "report", &run, "--format", "html", "-o", &file]).exited(0);
    Running::start(browser.args([&file, &MARKUP.replace('=', "")])).finish().exited(0);
}

#[test]
fn the_live_page_follows_a_job_and_says_when_the_analyzer_is_gone() {
    const TOKEN: &str = "0123456789abcdef0123456789abcdef";
    let Some(mut browser) = browser("live.cjs") else { return };
    let mut job = Job::new();
    job.wrap(&["env", &format!("NONIUS_TOKEN={TOKEN}")]);
    let serve = [NONIUS, "serve", "--listen", "127.0.0.1:0", "--dir", &job.path("served")];
    let analyzer = Running::start(&mut job.command(&serve));
    let address = analyzer.line(1).replace("Listening at ", "");
    let mut steps = job.start_with(&["--stream", &address], &["python3", &source("page/steps.py")]);
    browser.current_dir(job.path("work")).arg(format!("http://{address}/?token={TOKEN}"));
    let mut browser = Running::start(&mut browser);
    browser.line(1);
    send(analyzer.pid(), libc::SIGKILL);
    browser.finish().exited(0);
    steps.finish().exited(3);
}
