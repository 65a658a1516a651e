//! Walking sorted paths as a tree of directories.

/// `PATH_MAX`. Reports name every directory on the way, which takes the square of a path's length.
const MOST_DIRECTORY_BYTES: usize = 4096;

/// The directory that holds an absolute path, with its final slash.
pub(crate) fn parent(path: &[u8]) -> Option<&[u8]> {
    let path = &path[..path.len().min(MOST_DIRECTORY_BYTES)];
    let slash = path.iter().rposition(|&byte| byte == b'/').filter(|_| path[0] == b'/')?;
    Some(&path[..=slash])
}

/// Visits every directory after its subdirectories. Each item comes with its [`parent`], and all
/// that lie under one directory come together, as they do in order of path. `leave` gets what `add`
/// has gathered for a directory, and returns what to add to the one above.
pub(crate) fn fold_upwards<'a, T: Default>(
    items: impl IntoIterator<Item = (&'a [u8], T)>,
    add: impl Fn(&mut T, T),
    mut leave: impl FnMut(&'a [u8], T) -> T,
) -> T {
    let mut open: Vec<(&[u8], T)> = vec![(b"", T::default())];
    let mut leave_for = |open: &mut Vec<(&'a [u8], T)>, next: &[u8]| {
        while let Some((directory, gathered)) = open.pop_if(|last| !next.starts_with(last.0)) {
            let passed = leave(directory, gathered);
            let above = open.len() - 1;
            add(&mut open[above].1, passed);
        }
    };
    for (directory, item) in items {
        leave_for(&mut open, directory);
        let entered = open[open.len() - 1].0.len();
        let ends = (entered..directory.len()).filter(|&at| directory[at] == b'/');
        open.extend(ends.map(|end| (&directory[..=end], T::default())));
        let innermost = open.len() - 1;
        add(&mut open[innermost].1, item);
    }
    leave_for(&mut open, b"");
    open.swap_remove(0).1
}
