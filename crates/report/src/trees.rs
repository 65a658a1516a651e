//! Cutting a tree down to a number of rows.

use std::cmp::Reverse;

/// The indices of the `most` heaviest nodes of a tree, in order, each with all above it. A node is
/// its parent's index, which is below its own, and its weight.
pub fn heaviest(nodes: impl Iterator<Item = (Option<usize>, u64)>, most: usize) -> Vec<usize> {
    let mut weights: Vec<u64> = Vec::new();
    for (parent, weight) in nodes {
        weights.push(parent.map_or(weight, |parent| weights[parent].min(weight)));
    }
    let mut kept: Vec<_> = (0..weights.len()).collect();
    kept.sort_by_key(|&index| Reverse(weights[index]));
    kept.truncate(most);
    kept.sort_unstable();
    kept
}

#[cfg(test)]
#[test]
fn a_heavy_node_is_not_kept_without_its_parent() {
    let nodes = [(None, 1), (Some(0), 9), (None, 5), (Some(2), 5)];
    assert_eq!(heaviest(nodes.into_iter(), 1), [2]);
    assert_eq!(heaviest(nodes.into_iter(), 3), [0, 2, 3]);
}
