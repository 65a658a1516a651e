//! What the names in symbol tables say: who wrote a function, and what a person calls it.

use cpp_demangle::DemangleOptions;
use std::fmt::{self, Write};

/// A short mangled name can stand for one of any length.
const MAX_NAME_BYTES: usize = 4096;

/// Where a function was defined, whatever types it was instantiated with.
#[derive(Debug, PartialEq)]
pub enum Owner<'a> {
    /// The name is not mangled.
    Plain,
    /// The outermost namespace or class of C++, or the function itself if it is in none.
    Namespace(&'a str),
    /// One of these Rust crates, or the standard library if there are none.
    Crates(Vec<String>),
}

pub fn owner(symbol: &[u8]) -> Owner<'_> {
    let Ok(symbol) = str::from_utf8(symbol) else { return Owner::Plain };
    if let Some(name) = demangle_rust(symbol) {
        let crates = match symbol.strip_prefix("_R") {
            Some(path) => v0_crate(path).or_else(|| trait_crate(&name)).map(|it| vec![it]),
            None => None,
        };
        let crates = crates.unwrap_or_else(|| legacy_crates(&name));
        return Owner::Crates(crates.into_iter().map(str::to_owned).collect());
    }
    match symbol.strip_prefix("_Z") {
        Some(encoding) => Owner::Namespace(outermost_scope(encoding).unwrap_or_default()),
        None => Owner::Plain,
    }
}

/// The name as the source has it: without parameters, a hash or the suffix of a compiler's clone.
pub fn readable(symbol: &[u8]) -> Vec<u8> {
    let Ok(symbol) = str::from_utf8(symbol) else { return symbol.to_vec() };
    let original = without_suffix(symbol);
    let demangled = demangle_rust(symbol)
        .or_else(|| demangle_cpp(original))
        .or_else(|| demangle_fortran(original));
    demangled.unwrap_or_else(|| original.to_owned()).into_bytes()
}

pub fn is_mangled(symbol: &[u8]) -> bool {
    symbol.starts_with(b"_Z") || symbol.starts_with(b"_R")
}

/// Drops a symbol's version, and what marks a part or a copy of a function, as in `f.isra.0.cold`.
fn without_suffix(symbol: &str) -> &str {
    const MARKS: [&str; 9] = [
        "cold",
        "constprop",
        "isra",
        "part",
        "lto_priv",
        "localalias",
        "llvm",
        "__uniq",
        "_omp_fn",
    ];
    let symbol = symbol.split('@').next().unwrap_or(symbol);
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_mark = |word: &str| MARKS.contains(&word) || is_number(word);
    match symbol.split_once('.') {
        Some((name, rest)) if !name.is_empty() && rest.split('.').next().is_some_and(is_mark) => {
            name
        }
        _ => symbol,
    }
}

fn demangle_rust(symbol: &str) -> Option<String> {
    // The older mangling is also valid C++, but for the hash that ends it.
    let has_hash = || {
        let mut ends = symbol.match_indices("17h").filter_map(|(at, _)| symbol.get(at + 19..));
        ends.any(|rest| rest == "E" || rest.starts_with("E."))
    };
    if !(symbol.starts_with("_R") || symbol.starts_with("_ZN") && has_hash()) {
        return None;
    }
    let name = rustc_demangle::try_demangle(symbol).ok()?;
    bounded(|out| write!(out, "{name:#}"))
}

fn demangle_cpp(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let name = cpp_demangle::Symbol::new(symbol).ok()?;
    let options = DemangleOptions::new().no_params().no_return_type();
    bounded(|out| name.structured_demangle(out, &options))
}

fn demangle_fortran(symbol: &str) -> Option<String> {
    let (module, procedure) = symbol.strip_prefix("__")?.split_once("_MOD_")?;
    Some(format!("{module}::{procedure}"))
}

/// What `print` writes, cut short if it is too long.
fn bounded(print: impl FnOnce(&mut Bounded) -> fmt::Result) -> Option<String> {
    let mut out = Bounded(String::new());
    match print(&mut out) {
        Ok(()) => Some(out.0),
        Err(_) => (out.0.len() >= MAX_NAME_BYTES).then(|| out.0 + "..."),
    }
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() >= MAX_NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

/// Reads the start of an Itanium ABI encoding.
fn outermost_scope(mut encoding: &str) -> Option<&str> {
    // A thunk has one offset before its target's encoding, or two if it is virtual.
    for (thunk, offsets) in [("Th", 1), ("Tv", 2)] {
        if encoding.starts_with(thunk) {
            encoding = encoding.splitn(offsets + 1, '_').nth(offsets)?;
        }
    }
    // Z opens the function around a local entity, N a nested name; the rest are qualifiers.
    let name = encoding.trim_start_matches(['Z', 'N', 'L', 'r', 'V', 'K', 'R', 'O']);
    // This early, every substitution is one of the abbreviations for names in `std`.
    if name.starts_with('S') { Some("std") } else { counted_name(name) }
}

/// The crate that the path of Rust's v0 mangling starts in. There is none for a trait's provided
/// method, whose path starts with the implementing type.
fn v0_crate(mut path: &str) -> Option<&str> {
    fn after_disambiguator(text: &str) -> Option<&str> {
        if text.starts_with('s') { Some(text.split_once('_')?.1) } else { Some(text) }
    }
    loop {
        let (tag, rest) = path.split_at_checked(1)?;
        path = match tag {
            "N" => rest.get(1..)?,
            "I" => rest,
            "M" | "X" => after_disambiguator(rest)?,
            "C" => return counted_name_v0(after_disambiguator(rest)?),
            _ => return None,
        };
    }
}

fn split_count(text: &str) -> Option<(usize, &str)> {
    let (count, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((count.parse().ok()?, rest))
}

fn counted_name(text: &str) -> Option<&str> {
    let (count, rest) = split_count(text)?;
    rest.get(..count)
}

fn counted_name_v0(text: &str) -> Option<&str> {
    let (count, rest) = split_count(text)?;
    rest.strip_prefix('_').unwrap_or(rest).get(..count)
}

/// What is inside the brackets that a Rust name starts with, and where its own ` as ` is.
fn qualified_type(name: &str) -> Option<(&str, Option<usize>)> {
    let inside = name.strip_prefix('<')?;
    let (mut depth, mut cast) = (0, None);
    for (at, character) in inside.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if inside[..at].ends_with(['-', '.']) => {}
            '>' if depth == 0 => return Some((&inside[..at], cast)),
            '>' => depth -= 1,
            ' ' if depth == 0 && inside[at..].starts_with(" as ") => cast = Some(at),
            _ => {}
        }
    }
    Some((inside, cast))
}

fn trait_crate(name: &str) -> Option<&str> {
    let (inside, cast) = qualified_type(name)?;
    inside[cast? + " as ".len()..].split("::").next()
}

/// The older mangling names an `impl` as it was written, so it is in one of the crates it mentions.
fn legacy_crates(name: &str) -> Vec<&str> {
    let Some((inside, _)) = qualified_type(name) else { return name.split("::").take(1).collect() };
    let paths = inside.split(|c: char| !c.is_alphanumeric() && !"_:{}".contains(c));
    paths.filter_map(|path| Some(path.split_once("::")?.0)).filter(|it| !it.is_empty()).collect()
}
