//! An event's subject as text that any reader may show.

use crate::job::Job;
use nonius_analysis::identify_region;
use nonius_mpi::Function;
use nonius_profile::{Region, RegionKind, SiteId};
use nonius_report::words::{self, printable};
use nonius_trace::Subject;
use std::cell::OnceCell;
use std::rc::Rc;

/// What a span of time was spent in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Category {
    Mpi,
    Posix,
    /// A named region or a caliper.
    #[default]
    Region,
    /// A region that the compiler marked.
    Function,
}

impl Category {
    pub const ALL: [Self; 4] = [Self::Mpi, Self::Posix, Self::Region, Self::Function];

    pub fn name(self) -> &'static str {
        ["mpi", "posix", "region", "function"][self as usize]
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Mpi | Self::Posix)
    }
}

#[derive(Debug, Default)]
pub struct Label {
    /// The name of its subject's form.
    pub kind: &'static str,
    /// `None` unless it is a call or the edge of a region.
    pub category: Option<Category>,
    pub name: Option<String>,
    pub path: Option<String>,
    pub error: Option<String>,
    /// That of a fact, or a CPU's number.
    pub value: Option<String>,
    /// Its number in the job.
    pub site: Option<u32>,
    pub site_id: u64,
    pub function: Option<&'static Function>,
    /// The numbers by which the format that is being written knows its parts.
    pub references: OnceCell<References>,
}

#[derive(Clone, Copy, Debug)]
pub struct References {
    pub name: u32,
    pub source: Option<u32>,
    pub path: Option<u32>,
    pub error: Option<u32>,
}

impl Label {
    pub fn of(subject: &Subject, job: &Job) -> Self {
        let site = SiteId(subject.site());
        let bare =
            |kind| Self { kind, site: job.site_number(site), site_id: site.0, ..Self::default() };
        let text = |bytes: &[u8]| Some(printable(bytes));
        let region = |kind, name: &[u8]| match name.is_empty() && site != SiteId::UNKNOWN {
            true => {
                let function = Region { kind: RegionKind::Function(site), ..Region::default() };
                let name = Some(words::name(&identify_region(&function, job.profile).0));
                Self { category: Some(Category::Function), name, ..bare(kind) }
            }
            false => Self { category: Some(Category::Region), name: text(name), ..bare(kind) },
        };
        match subject {
            Subject::None => bare("none"),
            Subject::Fact { key, value } => {
                Self { name: text(key.as_bytes()), value: text(value), ..bare("fact") }
            }
            Subject::Members { .. } => bare("members"),
            Subject::Mpi { function, .. } => Self {
                category: Some(Category::Mpi),
                name: text(function.as_bytes()),
                function: Function::named(function),
                ..bare("mpi")
            },
            Subject::Posix { operation, path, errno, .. } => Self {
                category: Some(Category::Posix),
                name: text(operation.as_bytes()),
                path: text(path).filter(|path| !path.is_empty()),
                error: error_name(u16::try_from(*errno).unwrap_or(u16::MAX)),
                ..bare("posix")
            },
            Subject::Enter { name, .. } => region("enter", name),
            Subject::Leave { name, .. } => region("leave", name),
            Subject::Module { path, .. } => Self { path: text(path), ..bare("module") },
            Subject::Cpu { cpu } => Self { value: Some(cpu.to_string()), ..bare("cpu") },
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn category(&self) -> Category {
        self.category.unwrap_or_default()
    }
}

pub fn error_name(errno: u16) -> Option<String> {
    (errno != 0).then(|| words::errno(errno).into_owned())
}

/// Those of a pack's subjects, each made when it is first needed.
pub struct Labels<'a, 'p> {
    subjects: &'a [Subject],
    job: &'a Job<'p>,
    made: Vec<OnceCell<Rc<Label>>>,
}

impl<'a, 'p> Labels<'a, 'p> {
    pub fn of(subjects: &'a [Subject], job: &'a Job<'p>) -> Self {
        Self { subjects, job, made: vec![OnceCell::new(); subjects.len()] }
    }

    pub fn get(&self, subject: u32) -> &Rc<Label> {
        let make = || Rc::new(Label::of(&self.subjects[subject as usize], self.job));
        self.made[subject as usize].get_or_init(make)
    }
}
