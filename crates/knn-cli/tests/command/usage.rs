use crate::Folder;

#[test]
fn bad_usage_ends_with_status_2_before_any_file_is_opened() {
    let folder = Folder::with(&[]);
    for (arguments, message) in [
        ("", "Usage"),
        ("search data", "--k <N>|--radius <R>"),
        ("search data --k 1 --count", "cannot be used with"),
        ("search data --k 0", "invalid value '0'"),
        ("search data --radius -1", "zero or more"),
        ("search data --radius nan", "zero or more"),
        ("search data --k 1 --index octree", "auto, linear"),
        ("search data --k 1 --threads 0", "invalid value '0'"),
        ("eval data --metric taxi", "euclidean, manhattan"),
        ("eval data --metric minkowski:0.5", "at least 1"),
        ("eval data --metric manhatan", "did you mean manhattan?"),
        ("tune data --weights uniform,gausian", "did you mean gaussian?"),
        ("tune data --k 5..1", "as in 1..30"),
        ("tune data --k 1..99999999999", "at most 10000 values"),
        ("eval data --k 3 --radius 1", "cannot be used with"),
        ("eval data --encoding klingon", "such as windows-1252"),
        ("eval - --test -", "only one file can be standard input"),
        ("plot data --out a.png", "must end in .svg"),
        ("eval data --folds 1", "from 2, or loo"),
        ("eval data --holdout 1", "below 1"),
        ("eval data --holdout 0.5 --folds 3", "cannot be used with"),
        ("eval data --test other --folds 3", "cannot be used with"),
        ("eval data --test-labels y", "--test <FILE>"),
        ("eval data --label 1 --labels y", "cannot be used with"),
    ] {
        folder.refuses(arguments, 2, message);
    }
}

#[test]
fn completions_know_the_commands_and_their_values() {
    let script = Folder::with(&[]).output("completions bash");
    assert!(script.contains("predict") && script.contains("epanechnikov"));
}

#[test]
fn data_with_no_rows_is_bad_input() {
    let folder = Folder::with(&[("empty", ""), ("header", "x,y\n")]);
    for arguments in ["eval empty", "eval header", "search empty --k 1", "search header --k 1"] {
        folder.refuses(arguments, 1, "there are no rows");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(&[("data", "1\n2\n")]);
    for arguments in ["demo", "search data --k 1"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = folder.command(arguments).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the result"));
    }
}
