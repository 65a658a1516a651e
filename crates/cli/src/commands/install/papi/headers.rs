//! The C headers.

use std::fmt::Write;

const PAPI_H: &str = include_str!(concat!(env!("NONIUS_PAPI_INCLUDE"), "/papi.h"));
const EVENTS_TEMPLATE: &str =
    include_str!(concat!(env!("NONIUS_PAPI_INCLUDE"), "/papiStdEventDefs.h.in"));

/// The library knows later presets, but shows them only to programs built for a later release.
const PRESETS_OF_7_2: usize = 108;

/// Each header's name and text.
pub fn all() -> Vec<(&'static str, String)> {
    vec![("papi.h", PAPI_H.to_owned()), ("papiStdEventDefs.h", event_definitions())]
}

fn event_definitions() -> String {
    let (mut indices, mut codes) = (String::new(), String::new());
    for (index, preset) in presets().enumerate() {
        let name = preset.name;
        let _ = writeln!(indices, "    {name}_idx = {index}, /* {} */", preset.description);
        let _ = writeln!(codes, "#define {name} ({name}_idx | PAPI_PRESET_MASK)");
    }
    let presets = format!(
        "enum {{\n{indices}    PAPI_END_idx = {PRESETS_OF_7_2}\n}};\n\n\
         {codes}#define PAPI_END (PAPI_END_idx | PAPI_PRESET_MASK)\n"
    );
    EVENTS_TEMPLATE.replace("@PRESETS@", &presets)
}

/// The integer constants of both headers, with the bits that they have in C.
pub fn constants() -> Vec<(String, i32)> {
    let mut constants: Vec<(String, i32)> = Vec::new();
    for line in EVENTS_TEMPLATE.lines().chain(PAPI_H.lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let (["#define", name, value, ..] | [name, "=", value, ..]) = words[..] else { continue };
        let value = value.trim_start_matches("((int)").trim_end_matches([')', ',']);
        let number = match value.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok().map(u32::cast_signed),
            None => value.parse().ok(),
        };
        let earlier = || constants.iter().find(|(name, _)| name == value).map(|found| found.1);
        if let Some(number) = number.or_else(earlier).filter(|_| name.starts_with("PAPI")) {
            constants.push((name.to_owned(), number));
        }
    }
    let names = presets().map(|preset| preset.name).chain(["PAPI_END".to_owned()]);
    constants.extend(names.zip(i32::MIN..));
    constants
}

fn presets() -> impl Iterator<Item = nonius_counters::Entry> {
    nonius_counters::presets().take(PRESETS_OF_7_2)
}
