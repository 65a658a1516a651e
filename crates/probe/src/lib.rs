//! The library that Nonius preloads into a measured program.
