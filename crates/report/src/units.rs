//! Numbers for people: three significant digits and a fitting unit.

use nonius_analysis::Unit;
use nonius_profile::{Event, Level};

pub fn in_unit(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Nanoseconds => duration(value.round() as u64),
        Unit::Bytes => size(value.round() as u64),
        Unit::Count if value.fract() == 0.0 || value >= 100.0 => count(value.round() as u64),
        Unit::Count => three_digits(value),
    }
}

/// Nanoseconds, in the unit that suits them.
pub fn duration(ns: u64) -> String {
    let seconds = ns.saturating_add(500_000_000) / 1_000_000_000;
    let minutes = (seconds + 30) / 60;
    match seconds {
        0 if ns == 0 => "0 s".to_owned(),
        0..100 => scaled(ns, 1000.0, &["ns", "us", "ms", "s"]),
        100..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", exact(minutes / 60), minutes % 60),
    }
}

/// Bytes, in the unit that suits them.
pub fn size(bytes: u64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
}

pub fn signed_size(bytes: i64) -> String {
    format!("{}{}", if bytes < 0 { "-" } else { "" }, size(bytes.unsigned_abs()))
}

/// Exact while that is easy to read.
pub fn count(number: u64) -> String {
    if number < 1_000_000 {
        exact(number)
    } else {
        scaled(number, 1000.0, &["", "k", "M", "G", "T", "P", "E"])
    }
}

/// With separators of thousands.
pub fn exact(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A figure with no unit, to four digits or more.
pub fn real(number: f64) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    match number.abs() {
        0.0 => "0".to_owned(),
        size @ 1e3..1e12 => format!("{sign}{}", exact(size.round() as u64)),
        size @ 1e-4..1e3 => {
            // Not `log10`, for which every run would have to load the maths library.
            let digits = format!("{number:.*}", 7 - ((size * 1e4) as u64).max(1).ilog10() as usize);
            digits.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => format!("{number:.3e}"),
    }
}

/// `1 process`, `2 processes`.
pub fn counted(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", exact(number as u64))
}

/// Only none reads as 0%, and only all as 100%.
pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        hundredths if hundredths > 0.0 && hundredths <= 0.5 => "<1%".to_owned(),
        hundredths if (99.5..100.0).contains(&hundredths) => ">99%".to_owned(),
        hundredths => format!("{hundredths:.0}%"),
    }
}

/// An event's value in the event's own unit.
pub fn of_event(value: f64, event: &Event) -> String {
    let value = value * event.scale.unwrap_or(1.0);
    match event.unit.as_str() {
        "" => in_unit(value, Unit::Count),
        "ns" => in_unit(value, Unit::Nanoseconds),
        "us" => in_unit(value * 1e3, Unit::Nanoseconds),
        "bytes" => in_unit(value, Unit::Bytes),
        unit => {
            format!("{} {}", in_unit(value, Unit::Count), crate::escape::printable(unit.as_bytes()))
        }
    }
}

/// `41.5 to 63 degrees C (mean 55.2)`, or one figure if the level never moved.
pub fn of_level(level: Level, event: &Event) -> String {
    let [min, mean, max] = [level.min, level.mean, level.max].map(|value| {
        let magnitude = value.unsigned_abs() as f64 * event.scale.unwrap_or(1.0);
        format!("{}{}", if value < 0 { "-" } else { "" }, in_unit(magnitude, Unit::Count))
    });
    let unit = crate::escape::printable(format!(" {}", event.unit).trim_end().as_bytes());
    if min == max { format!("{mean}{unit}") } else { format!("{min} to {max}{unit} (mean {mean})") }
}

fn scaled(number: u64, step: f64, units: &[&str]) -> String {
    let (mut value, mut index) = (number as f64, 0);
    while value >= 999.5 && index + 1 < units.len() {
        (value, index) = (value / step, index + 1);
    }
    let digits = if index == 0 { number.to_string() } else { three_digits(value) };
    format!("{digits} {}", units[index])
}

fn three_digits(value: f64) -> String {
    let decimals = [9.995, 99.95].iter().filter(|&&limit| value < limit).count();
    if value > 0.0 && value < 0.01 { format!("{value:.1e}") } else { format!("{value:.decimals$}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let ms = 1_000_000;
        let times = [999, 999_499, 999_500, 9_996 * ms, 99_400 * ms, 119_600 * ms, 7_199_000 * ms];
        let expected = ["999 ns", "999 us", "1.00 ms", "10.0 s", "99.4 s", "2m 00s", "2h 00m"];
        assert_eq!(times.map(duration), expected);
        let sizes = [0, 999, 1023, 1536, 100 << 20, u64::MAX];
        assert_eq!(
            sizes.map(size),
            ["0 B", "999 B", "1.00 KiB", "1.50 KiB", "100 MiB", "16.0 EiB"]
        );
        assert_eq!([999_999, 1_000_000, 999_600_000].map(count), ["999,999", "1.00 M", "1.00 G"]);
    }

    #[test]
    fn a_little_is_not_none_and_nearly_all_is_not_all() {
        assert_eq!(
            [0.0, 0.005, 0.5, 0.999, 1.0].map(percent),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
        assert_eq!(in_unit(0.0004, Unit::Count), "4.0e-4");
    }
}
