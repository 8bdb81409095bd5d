use std::{fs, io};

use knn_index::file::{self, FileError};
use knn_index::structure::stored_rows;
use knn_index::{Euclidean, Index, IndexKind, KdTree, Search};

use super::{points, saved};

#[test]
fn a_tree_of_many_blocks_comes_back_from_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tree.knn");
    let tree = KdTree::build(&points::<f64>(40_001), Euclidean).unwrap();
    file::save(&tree, &path).unwrap();
    assert!(file::is_saved(&path));
    let loaded = file::load::<f64>(&path).unwrap();
    assert!(stored_rows(&*loaded, 0..40_001).unwrap() == points::<f64>(40_001).as_slice());
    let search = Search::nearest(20);
    assert_eq!(loaded.search_rows(0..50, search), tree.search_rows(0..50, search));
    // Each of the four sections may be padded by up to 63 bytes.
    assert!(fs::metadata(&path).unwrap().len() < 40_001 * (16 + 4) + 200 + 4 * 63);
}

#[test]
fn the_older_file_is_whole_during_a_save_and_after_a_failed_one() {
    let folder = tempfile::tempdir().unwrap();
    let (path, old) =
        (folder.path().join("tree.knn"), saved::<f32>(IndexKind::KdTree, "cosine", 9));
    fs::write(&path, &old).unwrap();
    let result = file::replace(&path, |out| {
        out.write_all(&[0; 100_000])?;
        out.flush()?;
        // This is what a process that dies here leaves behind.
        assert_eq!(fs::read(&path)?, old);
        Err(FileError::Io(io::ErrorKind::StorageFull.into()))
    });
    assert!(matches!(result, Err(FileError::Io(_))));
    assert_eq!(fs::read(&path).unwrap(), old);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_stream_that_fills_up_is_an_error() {
    let tree = KdTree::build(&points::<f32>(50), Euclidean).unwrap();
    assert!(matches!(file::write(&tree, &mut [0; 300][..]), Err(FileError::Io(_))));
}

#[test]
fn indexes_follow_one_another_in_a_stream() {
    let both = [5, 8].map(|rows| saved::<f32>(IndexKind::KdTree, "euclidean", rows)).concat();
    let mut stream = &both[..];
    assert_eq!([(); 2].map(|()| file::read::<f32>(&mut stream).unwrap().len()), [5, 8]);
}

#[cfg(unix)]
#[test]
fn saving_through_a_link_keeps_the_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    file::save(&KdTree::build(&points::<f32>(5), Euclidean).unwrap(), &link).unwrap();
    assert!(link.is_symlink() && file::is_saved(&target));
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_error_of_saving_or_loading_names_the_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent/tree.knn");
    let tree = KdTree::build(&points::<f32>(5), Euclidean).unwrap();
    for error in [file::save(&tree, &path).unwrap_err(), file::load::<f32>(&path).unwrap_err()] {
        assert!(error.to_string().starts_with(&format!("{}: ", path.display())), "{error}");
        assert!(matches!(error.without_path(), FileError::Io(_)));
    }
}

#[test]
fn every_file_is_written_in_the_newest_format() {
    let tree = KdTree::build(&points::<f32>(5), Euclidean).unwrap();
    for content in [file::Content::Index, file::Content::Model] {
        let mut bytes = Vec::new();
        file::Writer::new(&mut bytes, content, &tree, &[]).unwrap().finish().unwrap();
        assert_eq!(file::Reader::from_bytes(&bytes).unwrap().header().version, file::VERSION);
    }
}

fn replace_with(path: &std::path::Path, text: &str) -> Result<(), FileError> {
    file::replace(path, |out| Ok(out.write_all(text.as_bytes())?))
}

#[cfg(unix)]
#[test]
fn the_longest_names_are_replaced_whole_and_keep_their_permissions() {
    use std::os::unix::fs::PermissionsExt;
    for length in [247, 248, 250, 255] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("n".repeat(length));
        replace_with(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        replace_with(&path, "new").unwrap();
        assert!(file::replace(&path, |_| Err(FileError::Foreign)).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_descriptor_is_written_through() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("log"), folder.path().join("link"));
    let mut log = fs::File::options().create(true).append(true).open(&path).unwrap();
    write!(log, "before ").unwrap();
    std::os::unix::fs::symlink(format!("/proc/self/fd/{}", log.as_raw_fd()), &link).unwrap();
    replace_with(&link, "one ").unwrap();
    replace_with(format!("/dev/fd/{}", log.as_raw_fd()).as_ref(), "two ").unwrap();
    write!(log, "after").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "before one two after");
}
