//! The line that follows the summary of a run.

use super::style::Ink;
use super::{Style, fit};
use crate::escape;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Says how to see the rest of the run that was saved at `path`. The path is never shortened,
/// since it is there to be copied.
pub fn saved_line(path: &Path, style: &Style) -> String {
    const LEAD: &str = "Saved. For more:";
    // Or it would be read as an option.
    let is_dashed = path.as_os_str().as_bytes().starts_with(b"-");
    let path = Path::new(if is_dashed { "." } else { "" }).join(path);
    let command =
        escape::command(&["nonius".into(), "report".into(), path.as_os_str().as_bytes().into()]);
    let fits = LEAD.len() + 1 + fit::width(&command) <= style.columns();
    let gap = if fits { ' ' } else { '\n' };
    format!("{}{gap}{command}\n", style.paint(Ink::Dim, LEAD))
}
