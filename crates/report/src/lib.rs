//! Nonius profiles as text, JSON and CSV.
