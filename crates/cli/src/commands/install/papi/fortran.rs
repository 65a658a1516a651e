//! The Fortran headers, with the constants of the C headers.

use super::headers;

/// A comment in both source forms.
const HEADING: &str = "! The constants of PAPI 7.2 for Fortran, as Nonius provides them.\n";

/// Each header's name and text.
pub fn headers() -> [(&'static str, String); 3] {
    let constants = headers::constants();
    let header = |line: fn(&str, &str) -> String| {
        let lines = constants.iter().map(|(name, value)| line(name, &literal(*value)));
        HEADING.to_owned() + &lines.collect::<String>()
    };
    [
        ("fpapi.h", header(macro_definition)),
        ("f77papi.h", header(fortran_77)),
        ("f90papi.h", header(fortran_90)),
    ]
}

/// Fortran has no negative literals, and 2147483648 does not fit an integer.
fn literal(value: i32) -> String {
    if value == i32::MIN { format!("(-{}-1)", i32::MAX) } else { value.to_string() }
}

fn macro_definition(name: &str, value: &str) -> String {
    format!("#define {name} {value}\n")
}

// These two stay within columns 7 to 72, where they suit both source forms.

fn fortran_77(name: &str, value: &str) -> String {
    format!("      INTEGER {name}\n      PARAMETER ({name}={value})\n")
}

fn fortran_90(name: &str, value: &str) -> String {
    format!("      INTEGER,PARAMETER::{name}={value}\n")
}
