//! Layouts that the Nonius probe and collector share.
