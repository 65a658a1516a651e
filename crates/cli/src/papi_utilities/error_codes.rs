//! `papi_error_codes`.

use super::{Out, rule};
use nonius_papi::tools::{self, Code};

pub fn execute(out: Out) -> anyhow::Result<()> {
    writeln!(out)?;
    rule(out, "-", 34)?;
    writeln!(out, "For PAPI Version: {}", tools::version())?;
    rule(out, "-", 34)?;
    for (Code(number), _, text) in Code::ALL {
        writeln!(out, "Error code {number:4}: {}", text.to_string_lossy())?;
    }
    writeln!(out, "There are {} error codes defined", Code::ALL.len())?;
    rule(out, "-", 34)?;
    Ok(writeln!(out)?)
}
