//! Performance events by name: look them up, list them and count them.
