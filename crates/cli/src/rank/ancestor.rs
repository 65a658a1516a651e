//! The launcher's process on this host.

use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

pub struct Ancestor {
    pub pid: u32,
    pub parent: u32,
    /// In clock ticks since the boot. With `pid`, it tells the process from all others.
    pub started: u64,
    /// Its environment can be read, so it is known to be the launcher. If not, it may be a
    /// privileged wrapper of one rank.
    pub is_certain: bool,
}

impl Ancestor {
    /// The nearest that did not itself start with our value of `variable`. Scripts may lie between.
    pub fn that_set(variable: &str) -> Option<Self> {
        let ours = [variable.as_bytes(), b"=", env::var_os(variable)?.as_bytes()].concat();
        let mut pid = std::os::unix::process::parent_id();
        // The first process of a rank's own container is no launcher.
        while pid > 1 {
            let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
            let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
            let field = |index| fields.split_whitespace().nth(index)?.parse::<u64>().ok();
            let parent = field(1)? as u32;
            let environment = fs::read(format!("/proc/{pid}/environ"));
            if !environment.as_ref().is_ok_and(|it| words(it).any(|entry| entry == ours)) {
                return Some(Self {
                    pid,
                    parent,
                    started: field(19)?,
                    is_certain: environment.is_ok(),
                });
            }
            pid = parent;
        }
        None
    }

    /// MPICH's launcher gives its ranks no name, but its proxy on each host is told where to call it.
    pub fn hydra_address(&self) -> Option<Vec<u8>> {
        Some([self.option("--control-port")?, self.option("--pgid").unwrap_or_default()].join(&0))
    }

    /// The process that the user's command made on this host.
    pub fn outermost(&self) -> u32 {
        if self.hydra_address().is_some() && self.parent > 1 { self.parent } else { self.pid }
    }

    /// The word after `option` in its command line.
    fn option(&self, option: &str) -> Option<Vec<u8>> {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).ok()?;
        words(&line).skip_while(|word| *word != option.as_bytes()).nth(1).map(<[u8]>::to_vec)
    }
}

fn words(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == 0)
}
