//! The files of `page/` as one document, under a policy that lets nothing else load or run.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

macro_rules! files {
    ($($name:literal),*) => { [$(include_str!(concat!("page/", $name))),*] };
}

const STYLES: [&str; 4] = files!("theme.css", "frame.css", "table.css", "charts.css");
/// A module that uses another's constant as it loads must come after it.
const SHARED_MODULES: [&str; 13] = files!(
    "dom.js",
    "units.js",
    "choices.js",
    "figures.js",
    "findings.js",
    "rows.js",
    "table.js",
    "plot.js",
    "bars.js",
    "map.js",
    "flame.js",
    "blocks.js",
    "frame.js"
);

/// The report of the job whose page is this JSON.
pub fn report(data: &str) -> String {
    // In JSON it can only be inside a string, and without it no text can end the element.
    let data = data.replace('<', r"\u003c");
    let data = format!("<script id=\"data\" type=\"application/json\">{data}</script>\n");
    assemble(&files!("report.js"), "'none'", &data)
}

pub fn live() -> String {
    assemble(&files!("jobs.js", "live.js"), "'self'", "")
}

fn assemble(own_modules: &[&str], may_ask: &str, data: &str) -> String {
    let (style, script) = (lines_of(&STYLES), joined(&[&SHARED_MODULES, own_modules].concat()));
    let policy = format!(
        "default-src 'none'; script-src '{}'; style-src '{}'; img-src data:; connect-src {may_ask}; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash(&script),
        hash(&style)
    );
    // The user's text goes in last, so that none of it is taken for a placeholder.
    include_str!("page/index.html")
        .replace("$POLICY", &policy)
        .replace("$STYLE", &format!("<style>{style}</style>"))
        .replace("$SCRIPTS", &format!("{data}<script type=\"module\">{script}</script>"))
}

/// With the line ends that a browser hashes, whatever those of the checkout are.
fn lines_of(files: &[&str]) -> String {
    files.iter().flat_map(|file| file.lines()).flat_map(|line| [line, "\n"]).collect()
}

/// One module of many. Each import is on one line, and no two modules declare the same name.
fn joined(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines());
    let own = lines.filter(|line| !line.starts_with("import "));
    own.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
