//! What is typed after `--metric` and `--fail-above`.

use crate::script::Script;
use nonius_analysis::comparison::{Comparison, Limit, Measures};
use nonius_analysis::derived::{self, Derivation, Lack, Value};
use nonius_profile::store::snapshot;
use nonius_profile::{Event, Run};
use std::sync::LazyLock;

/// One definition to a line.
pub fn metric(input: &[u8]) -> bool {
    let metrics: Vec<_> = String::from_utf8_lossy(input).lines().map(str::to_owned).collect();
    let event = |name: &str| Event { name: name.into(), ..Event::default() };
    let events = ["cycles:u", "page-faults", "cpu/event=0x3c/"].map(event).to_vec();
    let checked = derived::check(&metrics, &[], &events).map_err(|error| error.to_string());
    // A saved run's formulas are evaluated without that check.
    let derivation = Derivation::of(&Run { metrics, events, ..Run::default() });
    for number in [0.0, 3.0, u64::MAX as f64] {
        for outcome in derivation.evaluate(&|_: &str| Some(Value::measured(number))) {
            match outcome.value {
                Ok(value) => assert!(value.number.is_finite()),
                Err(Lack::Input(_) | Lack::ZeroDivisor | Lack::Overflow) => {
                    assert!(outcome.is_users)
                }
            }
        }
    }
    checked.is_ok()
}

pub fn fail_above(input: &[u8]) -> bool {
    static COMPARISON: LazyLock<Comparison> = LazyLock::new(|| {
        let script = Script::parse(include_bytes!("../seeds/run/process"));
        let profile = snapshot::decode(&script.collectors[0].log()).unwrap();
        Comparison::of(vec![Measures::of(&profile)], vec![Measures::of(&profile)])
    });
    let Ok(limit) = String::from_utf8_lossy(input).parse::<Limit>() else { return false };
    assert!(limit.percent.is_finite() && limit.percent >= 0.0);
    assert_eq!(format!(" {} = {} %\r", limit.metric, limit.percent).parse().as_ref(), Ok(&limit));
    limit.check(&COMPARISON).is_some()
}
