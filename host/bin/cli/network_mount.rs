//! Whether a folder is on a network file system. Only Linux's table of mounts is read.

use std::path::Path;

const KINDS: [&str; 10] = [
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "9p",
    "afs",
    "ceph",
    "lustre",
    "fuse.glusterfs",
    "fuse.sshfs",
];

/// The folder need not exist yet.
pub fn kind_at(folder: &Path) -> Option<&'static str> {
    let existing = folder
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok())?;
    let mounts = std::fs::read("/proc/self/mounts").ok()?;
    kind_in(&String::from_utf8_lossy(&mounts), &existing)
}

fn kind_in(mounts: &str, folder: &Path) -> Option<&'static str> {
    let above = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let point = fields.next()?.replace("\\040", " ");
        folder
            .starts_with(&point)
            .then_some((point.len(), fields.next()?))
    });
    let (_, kind) = above.max_by_key(|(depth, _)| *depth)?;
    KINDS.into_iter().find(|known| *known == kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_mount_above_a_folder_counts() {
        let mounts = "/dev/a / ext4 rw 0 0\nnas:/x /srv/team\\040data nfs4 rw 0 0\n/dev/b /srv/team\\040data/local xfs rw 0 0\n";
        let kind = |folder| kind_in(mounts, Path::new(folder));
        assert_eq!(kind("/srv/team data/fofa"), Some("nfs4"));
        assert_eq!(kind("/srv/team data/local/fofa"), None);
        assert_eq!(kind("/srv/team database"), None);
    }
}
