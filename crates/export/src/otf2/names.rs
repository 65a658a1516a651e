//! The strings, regions, source lines and attributes that records refer to.

use super::collectives::region_role;
use super::records::{Definition, NONE, Paradigm, RegionRole, ValueType};
use crate::label::{Category, Label, References};
use nonius_profile::{Profile, SiteId};
use nonius_report::words;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum Attribute {
    Site,
    Path,
    Error,
    Bytes,
    Calls,
    Continued,
    Unfinished,
}

const ATTRIBUTES: [(&str, ValueType, &str); 7] = [
    ("site", ValueType::Source, "Where the call was made"),
    ("path", ValueType::String, "The file, pipe or socket"),
    ("error", ValueType::String, "Why the call failed"),
    ("bytes", ValueType::Number, "What a POSIX or MPI-IO call moved"),
    ("calls", ValueType::Number, "How many calls this counts as, if not 1"),
    ("continued", ValueType::Number, "The region was cut, to nest in another, and goes on here"),
    (
        "unfinished",
        ValueType::Number,
        "The trace lacks the end, which was no earlier than the leave",
    ),
];

#[derive(Default)]
pub struct Strings {
    pub all: Vec<Rc<str>>,
    ids: HashMap<Rc<str>, u32>,
}

impl Strings {
    pub fn id(&mut self, text: &str) -> u32 {
        self.ids.get(text).copied().unwrap_or_else(|| {
            let (text, id) = (Rc::<str>::from(text), self.all.len() as u32);
            self.all.push(text.clone());
            self.ids.insert(text, id);
            id
        })
    }
}

pub struct Names<'p> {
    profile: &'p Profile,
    pub strings: Strings,
    /// By category, name, file and line.
    regions: HashMap<(Category, u32, u32, u32), u32>,
    sources: HashMap<(u32, u32), u32>,
    pub definitions: Vec<Definition>,
}

impl<'p> Names<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut strings = Strings::default();
        strings.id("");
        let definitions = ATTRIBUTES.into_iter().zip(0..).map(|((name, kind, meaning), id)| {
            Definition::Attribute { id, name: strings.id(name), meaning: strings.id(meaning), kind }
        });
        let definitions = definitions.collect();
        Self { profile, strings, regions: HashMap::new(), sources: HashMap::new(), definitions }
    }

    /// Its `name` is its region. A call has one for all its sites, as tools expect.
    pub fn of(&mut self, label: &Label) -> References {
        *label.references.get_or_init(|| {
            let site = self.profile.sites.get(&SiteId(label.site_id));
            let line = site.and_then(|site| {
                Some((self.strings.id(&words::name(site.file.as_ref()?)), site.line?))
            });
            let is_function = label.category() == Category::Function;
            let [path, error] =
                [&label.path, &label.error].map(|text| Some(self.strings.id(text.as_ref()?)));
            References {
                name: self.region(label, line.filter(|_| is_function).unwrap_or((NONE, 0))),
                source: line.filter(|_| !is_function).map(|line| self.source(line)),
                path,
                error,
            }
        })
    }

    fn region(&mut self, label: &Label, (file, line): (u32, u32)) -> u32 {
        let (name, id) = (self.strings.id(label.name()), self.regions.len() as u32);
        *self.regions.entry((label.category(), name, file, line)).or_insert_with(|| {
            let (paradigm, role) = match (label.category(), label.name()) {
                (Category::Mpi, _) => {
                    (Paradigm::Mpi, label.function.map_or(RegionRole::Function, region_role))
                }
                (Category::Posix, "read" | "write") => (Paradigm::None, RegionRole::FileIo),
                (Category::Posix, _) => (Paradigm::None, RegionRole::FileMetadata),
                (Category::Region, _) => (Paradigm::User, RegionRole::Code),
                (Category::Function, _) => (Paradigm::Compiler, RegionRole::Function),
            };
            let about = self.strings.id(label.category().name());
            self.definitions.push(Definition::Region {
                id,
                name,
                about,
                role,
                paradigm,
                file,
                line,
            });
            id
        })
    }

    fn source(&mut self, (file, line): (u32, u32)) -> u32 {
        let id = self.sources.len() as u32;
        *self.sources.entry((file, line)).or_insert_with(|| {
            self.definitions.push(Definition::Source { id, file, line });
            id
        })
    }
}
