//! Where file systems were mounted.

use crate::Text;
use serde::{Deserialize, Serialize};

/// A mount point, as the collector saw it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Mount {
    /// The absolute path, which ends in a slash only if it is the root.
    pub path: Text,
    /// The type, such as `ext4` or `nfs4`.
    pub filesystem: Text,
    /// What is mounted, such as `/dev/sda1` or `server:/home`.
    pub source: Text,
}
