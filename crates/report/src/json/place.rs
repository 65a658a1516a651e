//! The keys for a call site. The comments on them are the schema's descriptions.

use super::values::{hex_if_invalid, string};
use crate::places::offset;
use nonius_profile::{self as profile, Text};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;

/// One source line or, without debug information, one function or address. The first five keys are
/// null for calls whose site was not recorded.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Place<'a> {
    /// Demangled. It may have been inlined.
    function: Option<Cow<'a, str>>,
    /// The source file.
    file: Option<Cow<'a, str>>,
    line: Option<u32>,
    /// The executable or library.
    module: Option<Cow<'a, str>>,
    /// An address inside one of the site's call instructions, as the module's own file numbers it.
    offset: Option<u64>,
    /// The bytes of the function in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    function_hex: Option<String>,
    /// Likewise for the source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_hex: Option<String>,
    /// Likewise for the module.
    #[serde(skip_serializing_if = "Option::is_none")]
    module_hex: Option<String>,
    /// Present, and true, only if none of the program's own code was on the stack, as when `exit`
    /// flushes a stream. The place is then in the runtime.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    in_runtime: bool,
}

impl<'a> Place<'a> {
    pub fn of(site: &'a profile::Site) -> Self {
        let hex = |text: &Option<Text>| text.as_ref().and_then(hex_if_invalid);
        Self {
            function: site.function.as_ref().map(string),
            file: site.file.as_ref().map(string),
            line: site.line,
            module: site.module.as_ref().map(string),
            offset: offset(site),
            function_hex: hex(&site.function),
            file_hex: hex(&site.file),
            module_hex: hex(&site.module),
            in_runtime: site.in_runtime,
        }
    }
}
