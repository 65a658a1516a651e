//! The summary and the text report.

use crate::service::service;
use crate::{jobs, random};
use insta::assert_snapshot;
use nonius_profile::{Ending, Event, Profile};
use nonius_report::{Style, summary, write_text};
use unicode_width::UnicodeWidthStr;

pub fn plain(width: usize) -> Style {
    Style { width, color: false }
}

pub fn report(profile: &Profile, style: &Style) -> String {
    let mut bytes = Vec::new();
    write_text(profile, None, style, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn summaries() {
    assert_snapshot!("build_narrow", summary(&jobs::build(), &plain(40)));
    assert_snapshot!("empty", summary(&Profile::default(), &plain(80)));
    let coloured = summary(&jobs::solver(), &Style { width: 80, color: true });
    assert_snapshot!("solver_in_colour", coloured.replace('\x1b', "␛"));
}

#[test]
fn reports() {
    assert_snapshot!("build", report(&jobs::build(), &plain(80)));
    assert_snapshot!("service", report(&service(), &plain(80)));
    assert_snapshot!("solver", report(&jobs::solver(), &plain(80)));
    assert_snapshot!("static_and_partial", report(&jobs::static_and_partial(), &plain(80)));
}

#[test]
fn the_first_line_says_how_the_command_ended() {
    for (ending, words) in [
        (Ending::Exited(2), "exited with code 2"),
        (Ending::Signalled(9), "was killed by SIGKILL"),
        (Ending::Signalled(31), "was killed by SIGSYS"),
        (Ending::Signalled(40), "was killed by signal 40"),
    ] {
        let mut job = jobs::build();
        job.processes[0].ending = ending;
        let expected = format!("nonius: make -j2 {words} after 4.21 s");
        assert_eq!(summary(&job, &plain(80)).lines().next(), Some(&*expected));
    }
}

#[test]
fn an_event_that_was_not_counted_is_named_beside_those_that_were() {
    let mut job = jobs::solver();
    job.run.events[1].unavailable = Some(format!("no such counter; {}", "a remedy ".repeat(9)));
    let expected = "Counters  13.8 G cycles\n          \
        instructions not counted: no such counter; see `nonius report`\n\n";
    assert!(summary(&job, &plain(80)).contains(expected));

    let long = Event { name: "stalled-cycles-frontend".into(), ..job.run.events[1].clone() };
    job.run.events.push(long);
    assert!(summary(&job, &plain(80)).contains("  2 events not counted: no such counter;"));
}

#[test]
fn any_summary_fits_one_screen() {
    for seed in 0..2000 {
        let text = summary(&random::job(seed), &plain(80));
        assert!(text.lines().count() <= 22, "seed {seed}:\n{text}");
    }
}

#[test]
fn any_summary_of_ranks_is_short() {
    for seed in 0..300 {
        let text = summary(&random::parallel_job(seed), &plain(80));
        assert!(text.lines().count() <= 48, "seed {seed}:\n{text}");
    }
}

#[test]
fn any_report_is_harmless_and_within_its_width() {
    for seed in 0..400 {
        let (job, width) = (random::any_job(seed), [40, 41, 57, 80, 200][seed as usize % 5]);
        let style = Style { width, color: seed % 2 == 0 };
        let mut text = report(&job, &style);
        assert!(text.starts_with(&summary(&job, &style)));
        for ink in [0, 1, 2, 31, 32, 33, 36].iter().filter(|_| style.color) {
            text = text.replace(&format!("\x1b[{ink}m"), "");
        }
        random::assert_harmless(&text, seed);
        assert_eq!(
            text.lines().find(|line| line.width() > width),
            None,
            "seed {seed}, width {width}"
        );
    }
}
