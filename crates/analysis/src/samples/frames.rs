//! A sampled stack as a reader wants it: by function, without the frames that every stack has.

use nonius_profile::file_name;
use nonius_profile::{InFunction, Link, Place, PlaceId, StackId, Stacks, Text};
use std::collections::{HashMap, HashSet};

/// No sample has more, so only a damaged run comes this far.
const MOST_PLACES: usize = 5000;

/// Whose code a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The program's, or that of a library that it chose.
    Program,
    /// A language's runtime or standard library.
    Runtime,
    /// Nonius's own, or its wrapper of a call.
    Probe,
}

/// A function, with all its inlined and specialised copies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function<'a> {
    /// Its demangled name or, if it has none, its module's and its address.
    pub name: Text,
    /// Its source file.
    pub file: Option<&'a Text>,
    /// The executable or library.
    pub module: Option<&'a Text>,
    /// Whose it is.
    pub origin: Origin,
}

/// A function that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// An index into the functions.
    pub function: usize,
    /// How far it has come in its file.
    pub line: Option<u32>,
    /// Its code lies inside its caller's.
    pub is_inlined: bool,
}

/// Why a stack lacks its outer callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cut {
    /// They lay beyond what the sample held of the stack.
    TooDeep,
    /// Some code did not say where to find its caller.
    Undescribed,
    /// The collector held too many different stacks.
    TooMany,
}

/// One sampled stack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stack {
    /// Outermost first. There is none if the thread was between two programs.
    pub frames: Vec<Frame>,
    /// The last of them had entered the kernel.
    pub in_kernel: bool,
    /// Why the first is not the thread's first function, if it is not.
    pub cut: Option<Cut>,
}

/// Turns stacks of addresses into stacks of functions.
pub struct Frames<'a> {
    stacks: &'a Stacks,
    /// Every function that is at any place, though perhaps on no [`Stack`].
    pub functions: Vec<Function<'a>>,
    /// Outermost first.
    at: HashMap<PlaceId, (&'a Place, Vec<Frame>)>,
    /// For a function, the one that stands for the unnamed ones of its module under it.
    helpers: HashMap<usize, usize>,
}

impl<'a> Frames<'a> {
    pub(super) fn of(stacks: &'a Stacks) -> Self {
        static UNRESOLVED: [InFunction; 1] =
            [InFunction { file: None, line: None, name: None, in_runtime: false }];
        let (mut functions, mut indices) = (Vec::new(), HashMap::new());
        let mut frames_at = |place: &'a Place| {
            let scopes =
                if place.functions.is_empty() { &UNRESOLVED } else { &place.functions[..] };
            // What a template or a header has put into a function counts as that function's own.
            let scopes = scopes.iter().rev().enumerate().filter(|it| it.0 == 0 || !it.1.in_runtime);
            let frames = scopes.map(|(depth, scope)| {
                let function = *indices.entry(describe(place, scope)).or_insert_with_key(|new| {
                    functions.push(new.clone());
                    functions.len() - 1
                });
                Frame { function, line: scope.line, is_inlined: depth > 0 }
            });
            frames.collect()
        };
        let at = stacks.places.iter().map(|(&id, place)| (id, (place, frames_at(place)))).collect();
        let mut frames = Self { stacks, functions, at, helpers: HashMap::new() };
        frames.add_helpers();
        frames
    }

    /// An address tells a reader nothing, but the exported function above it does.
    fn add_helpers(&mut self) {
        let unnamed = self.stacks.places.values().filter(|place| is_unnamed(place));
        let stripped: HashSet<_> = unnamed.map(|place| &place.module).collect();
        for (id, place) in &self.stacks.places {
            let caller = self.at[id].1[0].function;
            if !is_unnamed(place) && stripped.contains(&place.module) {
                self.helpers.entry(caller).or_insert_with(|| {
                    let mut helpers = self.functions[caller].clone();
                    helpers.name =
                        [helpers.name.as_bytes(), b" (unnamed helpers)"].concat()[..].into();
                    self.functions.push(Function { file: None, ..helpers });
                    self.functions.len() - 1
                });
            }
        }
    }

    /// The stack that has this id.
    pub fn stack(&self, mut id: StackId) -> Stack {
        let (mut stack, mut places) = (Stack::default(), Vec::new());
        for _ in 0..MOST_PLACES {
            let Some(&Link(place, caller)) = self.stacks.links.get(&id) else { break };
            stack.in_kernel |= place == PlaceId::KERNEL;
            places.extend(self.at.get(&place));
            id = caller;
        }
        stack.cut = match id {
            StackId::START => None,
            StackId::TOO_DEEP => Some(Cut::TooDeep),
            StackId::TOO_MANY => Some(Cut::TooMany),
            _ => Some(Cut::Undescribed),
        };
        let mut caller: Option<(&Place, Option<&usize>)> = None;
        for (index, (place, frames)) in places.iter().enumerate().rev() {
            // The probe only stands between the program and a library.
            let is_in_passing = place.in_probe && places[..index].iter().any(|it| !it.0.in_probe);
            if is_in_passing || place.in_probe && caller.is_some_and(|it| it.0.in_probe) {
                continue;
            }
            match caller.filter(|it| it.0.module == place.module && is_unnamed(place)) {
                Some((_, Some(&function))) => {
                    let frame = Frame { function, line: None, is_inlined: false };
                    stack.frames.extend((stack.frames.last() != Some(&frame)).then_some(frame));
                }
                _ => {
                    stack.frames.extend(frames);
                    caller = Some((place, self.helpers.get(&frames[0].function)));
                }
            }
        }
        self.drop_start_up(&mut stack);
        stack
    }

    /// Starts the stack at the program's first function, if it has one.
    fn drop_start_up(&self, stack: &mut Stack) {
        let function = |index: usize| Some(&self.functions[stack.frames.get(index)?.function]);
        let is_named =
            |index, name: &[u8]| function(index).is_some_and(|it| it.name.as_bytes() == name);
        if stack.cut.is_some() {
            // What lies outside `main` is of no interest, however it was lost.
            if !(0..stack.frames.len()).any(|index| is_named(index, b"main")) {
                return;
            }
            stack.cut = None;
        }
        let is_start_up = |&index: &usize| {
            function(index).is_some_and(|it| it.origin == Origin::Runtime)
                || index == 0 && (is_named(0, b"_start") || is_named(1, b"__libc_start_main"))
        };
        let first = (0..stack.frames.len()).find(|index| !is_start_up(index));
        let starts_c = |&index: &usize| {
            function(index).is_some_and(|it| it.name.as_bytes().starts_with(b"__libc_start_"))
        };
        let after_entry = (1..3)
            .rfind(starts_c)
            .map_or(0, |last| last + 1)
            .min(stack.frames.len().saturating_sub(1));
        stack.frames.drain(..first.unwrap_or(after_entry));
    }
}

fn is_unnamed(place: &Place) -> bool {
    place.functions.last().is_none_or(|outer| outer.name.is_none())
}

fn describe<'a>(place: &'a Place, scope: &'a InFunction) -> Function<'a> {
    let module = place.module.as_ref();
    if place.in_probe {
        // A wrapper has the name of its call, whose system call it may make itself.
        let name = scope.name.as_ref().and_then(wrapped_call).unwrap_or(b"(measuring)").into();
        return Function { name, file: None, module: None, origin: Origin::Probe };
    }
    let by_address = || match module {
        Some(module) => {
            let address = format!("+{:#x}", place.function_offset.unwrap_or(place.offset));
            [file_name(module.as_bytes()), address.as_bytes()].concat()[..].into()
        }
        None => "(code made at run time)".into(),
    };
    Function {
        name: scope.name.clone().unwrap_or_else(by_address),
        file: scope.file.as_ref(),
        module,
        origin: if scope.in_runtime { Origin::Runtime } else { Origin::Program },
    }
}

fn wrapped_call(name: &Text) -> Option<&[u8]> {
    let own = name.as_bytes().strip_prefix(b"nonius_probe::exports::");
    let exported = Some(name.as_bytes()).filter(|name| !name.contains(&b':'));
    own.or(exported)?.split(|&byte| byte == b':').next()
}
