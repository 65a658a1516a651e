//! The installed files, and the ways to build and load with them.

programs!(first_count);
