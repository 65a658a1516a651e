//! `papi_decode`.

use super::{Out, listing};
use nonius_papi::tools;
use std::fmt::Display;

/// Print the presets' definitions as CSV
#[derive(clap::Args)]
pub struct Args {
    /// Print only those that count here
    #[arg(short)]
    available: bool,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        writeln!(out, "name,derived,postfix,short_descr,long_descr,note,[native,...]\n")?;
        let presets = listing::described(tools::presets());
        for event in presets.filter(|event| !self.available || listing::is_available(event)) {
            let mut fields = vec![event.symbol.to_string(), event.derived.to_string()];
            fields.push(event.postfix.to_string());
            fields.extend([
                quoted(event.short_descr),
                quoted(event.long_descr),
                quoted(event.note),
            ]);
            let operand =
                |(_, name): (_, String)| if name.contains(',') { quoted(name) } else { name };
            fields.extend(listing::operands(&event).map(operand));
            writeln!(out, "{}", fields.join(","))?;
        }
        Ok(())
    }
}

fn quoted(text: impl Display) -> String {
    let text = text.to_string();
    if text.is_empty() { text } else { format!("\"{}\"", text.replace('"', "\"\"")) }
}
