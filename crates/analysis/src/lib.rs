//! Statistics and rankings over a Nonius profile.
