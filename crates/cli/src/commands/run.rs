//! `nonius run`.

/// The exit status when Nonius itself cannot start the command.
pub const OWN_FAILURE: u8 = 125;

/// Run a command and measure it
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        anyhow::bail!("measuring is not built yet")
    }
}
