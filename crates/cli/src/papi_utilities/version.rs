//! `papi_version`.

pub fn execute(out: super::Out) -> anyhow::Result<()> {
    Ok(writeln!(out, "PAPI Version: {}", nonius_papi::tools::version())?)
}
