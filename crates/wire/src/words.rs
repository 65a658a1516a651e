//! Plain data as a sequence of 64-bit words.

/// A value that is stored as a fixed number of words, any of which is valid.
pub trait Words: Sized {
    /// How many words it takes.
    const COUNT: usize;
    /// Gives its words to `sink`, in order.
    fn put(&self, sink: &mut impl FnMut(u64));
    /// Takes its words from `source`, in order.
    fn take(source: &mut impl FnMut() -> u64) -> Self;
}

macro_rules! one_word {
    ($($type:ty: $from_word:expr;)*) => {$(
        impl Words for $type {
            const COUNT: usize = 1;
            fn put(&self, sink: &mut impl FnMut(u64)) {
                sink(*self as u64);
            }
            fn take(source: &mut impl FnMut() -> u64) -> Self {
                $from_word(source())
            }
        }
    )*};
}

one_word! {
    u64: |word| word;
    u32: |word| word as u32;
    i32: |word| word as i32;
    bool: |word| word != 0;
}

/// Defines structures that are stored field by field.
macro_rules! word_structs {
    ($($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        #[allow(unused_variables)]
        impl $crate::Words for $name {
            const COUNT: usize = 0 $(+ <$type as $crate::Words>::COUNT)*;
            fn put(&self, sink: &mut impl FnMut(u64)) {
                $($crate::Words::put(&self.$field, sink);)*
            }
            fn take(source: &mut impl FnMut() -> u64) -> Self {
                Self { $($field: $crate::Words::take(source),)* }
            }
        }
    )*};
}
pub(crate) use word_structs;

/// Defines enumerations that are stored as one word. An unknown number is the first variant.
macro_rules! word_enums {
    ($($(#[$meta:meta])* $name:ident { $(#[$doc:meta])* $first:ident, $($(#[$docs:meta])* $other:ident,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum $name {
            #[default]
            $(#[$doc])*
            $first,
            $($(#[$docs])* $other,)*
        }

        impl $crate::Words for $name {
            const COUNT: usize = 1;
            fn put(&self, sink: &mut impl FnMut(u64)) {
                sink(*self as u64);
            }
            fn take(source: &mut impl FnMut() -> u64) -> Self {
                [Self::$first, $(Self::$other),*].get(source() as usize).copied().unwrap_or_default()
            }
        }
    )*};
}
pub(crate) use word_enums;
