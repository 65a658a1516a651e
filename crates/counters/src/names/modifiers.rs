//! The endings of a name that choose user or kernel mode.

use nonius_perf::Domain;

/// Whether user mode and kernel mode are to count, where a modifier says so.
type Choice = (Option<bool>, Option<bool>);

/// Separates an event from the modifiers that end `name`.
pub(super) fn split(name: &str) -> Result<(&str, Option<Domain>), String> {
    let (mut base, mut user, mut kernel) = (name, None, None);
    while let Some((before, last)) = split_last(base)
        && let Some(choice) = parse(last)
    {
        (base, user, kernel) = (before, user.or(choice.0), kernel.or(choice.1));
    }
    let domain = match (user, kernel) {
        (None, None) => None,
        (Some(true), Some(true)) => Some(Domain::All),
        (Some(true), _) | (None, Some(false)) => Some(Domain::User),
        (_, Some(true)) | (Some(false), None) => Some(Domain::Kernel),
        (Some(false), Some(false)) => {
            return Err("it excludes both user and kernel mode; set u=1 or k=1".to_owned());
        }
    };
    Ok((base, domain))
}

/// Cuts `name` where a last modifier would begin.
pub(super) fn split_last(name: &str) -> Option<(&str, &str)> {
    let at = name.rfind([':', '/'])?;
    let (before, last) = (&name[..at], &name[at + 1..]);
    let closes_terms = name[at..].starts_with('/') && before.contains('/');
    (!last.is_empty()).then_some((if closes_terms { &name[..=at] } else { before }, last))
}

pub(super) fn is_modifier(text: &str) -> bool {
    parse(&text.to_ascii_lowercase()).is_some()
}

fn parse(modifier: &str) -> Option<Choice> {
    match modifier {
        "u" | "u=1" => Some((Some(true), None)),
        "k" | "k=1" => Some((None, Some(true))),
        "u=0" => Some((Some(false), None)),
        "k=0" => Some((None, Some(false))),
        "uk" | "ku" => Some((Some(true), Some(true))),
        _ => None,
    }
}
