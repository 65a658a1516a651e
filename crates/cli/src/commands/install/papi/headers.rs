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
    for (index, preset) in nonius_counters::presets().take(PRESETS_OF_7_2).enumerate() {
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
