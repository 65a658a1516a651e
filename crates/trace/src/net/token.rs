//! The secret that an analyzer asks of streams and pages.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, ops::RangeInclusive};
use subtle::ConstantTimeEq;

/// It replaces the token's file.
pub const TOKEN_VARIABLE: &str = "NONIUS_TOKEN";
const LENGTHS: RangeInclusive<usize> = 16..=256;

/// It has no `Debug`, so that no message shows it by accident.
#[derive(Clone)]
pub struct Token(String);

/// Why there is no token.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TokenError {
    #[error(
        "{place} holds no token, which is 16 to 256 letters, digits, hyphens and underscores; \
         correct it or remove it"
    )]
    Malformed { place: String },
    #[error("other users have access to the token in {path:?}; delete it, or `chmod 600` it")]
    Exposed { path: PathBuf },
    #[error("cannot keep a token in {path:?}: {cause}; put one in {TOKEN_VARIABLE}")]
    File { path: PathBuf, cause: io::Error },
    #[error("HOME is not set, so a token has no place; put one in {TOKEN_VARIABLE}")]
    Homeless,
}

impl Token {
    /// 128 bits from the kernel.
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self(format!("{:032x}", u128::from_ne_bytes(bytes))))
    }

    /// `None` unless it is long enough, and needs no quoting in an address or a shell.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        (is_plain && LENGTHS.contains(&text.len())).then(|| Self(text.to_owned()))
    }

    /// That of the environment, or else that of the user's file, which is made if need be. It
    /// comes with the place, in words.
    pub fn of_user() -> Result<(Self, String), TokenError> {
        let (text, place) = match env::var_os(TOKEN_VARIABLE).filter(|it| !it.is_empty()) {
            Some(text) => (text.to_string_lossy().into_owned(), TOKEN_VARIABLE.to_owned()),
            None => {
                let path = default_path().ok_or(TokenError::Homeless)?;
                (read_or_make(&path)?, path.display().to_string())
            }
        };
        match Self::parse(&text) {
            Some(token) => Ok((token, place)),
            None => Err(TokenError::Malformed { place }),
        }
    }

    /// The time that this takes tells nothing of how much was right.
    pub fn matches(&self, offered: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(offered).into()
    }

    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

fn default_path() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let settings = absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")));
    Some(settings?.join("nonius/token"))
}

fn read_or_make(path: &Path) -> Result<String, TokenError> {
    let failure = |cause| TokenError::File { path: path.to_owned(), cause };
    let file = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            make(path).and_then(|()| File::open(path))
        }
        opened => opened,
    };
    let (file, mut bytes) = (file.map_err(failure)?, Vec::new());
    if file.metadata().map_err(failure)?.mode() & 0o077 != 0 {
        return Err(TokenError::Exposed { path: path.to_owned() });
    }
    file.take(2 * *LENGTHS.end() as u64).read_to_end(&mut bytes).map_err(failure)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// All ranks of a job may try at once, and must end up with the same.
fn make(path: &Path) -> io::Result<()> {
    let directory = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    writeln!(draft, "{}", Token::random()?.reveal())?;
    draft.as_file().sync_data()?;
    match draft.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}
