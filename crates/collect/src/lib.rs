//! Launches a program under the Nonius probe and gathers its profile.
