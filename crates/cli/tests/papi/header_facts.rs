//! What a `papi.h` means to the compiler, in a form that can be compared with another's.

use crate::support::Job;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Prints a member's place and size, and the bits that it takes when they are all set.
const PROLOGUE: &str = r#"
#include <papi.h>
#include <stddef.h>
#include <stdio.h>
#define VALUE(e) printf("%s = %lld\n", #e, (long long)(e));
#define MEMBER(t, m) VALUE(offsetof(t, m)) VALUE(sizeof(((t *)0)->m)) \
    VALUE(__builtin_classify_type(((t *)0)->m))
#define BITS(t, m) { static t s; s.m--; \
    for (size_t i = 0; i < sizeof s; i++) \
        if (((char *)&s)[i]) printf("%s.%s has %x of byte %zu\n", #t, #m, ((char *)&s)[i], i); }
int main(void) {
"#;

fn preprocess(include: &str, option: &str) -> String {
    let job = Job::new();
    job.write("work/use.c", "#include <papi.h>\n");
    job.bare(&["cc", "-E", option, "-I", include, "use.c"]).exited(0).stdout
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names of the header's enumerators, and of its macros that are numbers.
pub fn constants(include: &str) -> BTreeSet<String> {
    let (macros, code) = (preprocess(include, "-dM"), preprocess(include, "-P"));
    let macros = macros.lines().filter_map(|line| line.split(' ').nth(1));
    let is_constant = |name: &&str| {
        let stem = name.trim_end_matches("_idx");
        stem.starts_with("PAPI") && !stem.contains(|c: char| c.is_lowercase() || c == '(')
    };
    macros.chain(words(&code)).filter(is_constant).map(str::to_owned).collect()
}

/// Statements that print every constant and layout of a header with one member per declaration.
pub fn questions(include: &str) -> String {
    let mut lines: Vec<_> =
        constants(include).iter().map(|name| format!("VALUE({name})")).collect();
    for declaration in preprocess(include, "-P").split("typedef ") {
        let Some((body, after)) = declaration.split_once('}') else { continue };
        let name = words(after).next().unwrap_or_default();
        if !name.starts_with("PAPI_") || !name.ends_with("_t") {
            continue;
        }
        lines.push(format!("VALUE(sizeof({name})) VALUE(_Alignof({name}))"));
        for member in body.split(';') {
            let before_size = member.split(['[', ':']).next().unwrap();
            let question = if member.contains(':') { "BITS" } else { "MEMBER" };
            lines.extend(words(before_size).last().map(|it| format!("{question}({name}, {it})")));
        }
    }
    lines.join("\n")
}

/// What those statements print with this header.
pub fn answers(include: &str, questions: &str) -> Vec<String> {
    let job = Job::new();
    job.write("work/ask.c", format!("{PROLOGUE}{questions}\n}}\n"));
    job.bare(&["cc", "-I", include, "ask.c"]).exited(0);
    job.bare(&[&job.path("work/a.out")]).exited(0).stdout.lines().map(str::to_owned).collect()
}

/// Each call's declaration as the compiler spells it, by name.
pub fn prototypes(include: &str) -> BTreeMap<String, String> {
    let job = Job::new();
    job.write("work/use.c", "#include <papi.h>\n");
    job.bare(&["gcc", "-fsyntax-only", "-aux-info", "list", "-I", include, "use.c"]).exited(0);
    let list = fs::read_to_string(job.path("work/list")).unwrap();
    let declarations = list.lines().filter_map(|line| Some(line.split_once("*/ extern ")?.1));
    let named =
        declarations.filter_map(|text| Some((words(text.split('(').next()?).last()?, text)));
    let ours = named.filter(|(name, _)| name.starts_with("PAPI_"));
    ours.map(|(name, text)| (name.to_owned(), text.to_owned())).collect()
}
