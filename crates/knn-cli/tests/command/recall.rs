use crate::Folder;
use crate::arrays::numbers;

/// For the one query at 3, rows 1 and 2 tie for the second place.
fn folder() -> Folder {
    let folder = Folder::with(&[("query", "3\n")]);
    folder.write_array("a.npy", "<f4", 1, &[3, 2, 4, 7]);
    folder
}

#[test]
fn a_tie_is_right_a_repeat_counts_once_and_none_is_a_miss() {
    let folder = folder();
    for (found, recall) in
        [("0,1", 1.0), ("2,0", 1.0), ("0,3", 0.5), ("0,0", 0.5), ("-1,1", 0.5), ("3,-1,0", 0.0)]
    {
        folder.write("found", found);
        for options in ["", "--block-rows 1"] {
            let result = folder.json(&format!("recall a.npy query found --k 2 {options}"));
            assert_eq!(result["recall"], recall, "{found} {options}");
        }
    }
    folder.write("found", "3,0");
    let line = "recall@2 0.5000 (1 of 2 neighbours, metric inner-product)\n";
    assert_eq!(folder.output("recall a.npy query found --k 2 --metric inner-product"), line);
}

#[test]
fn an_exact_search_has_full_recall_under_each_metric() {
    let (folder, rows) = (Folder::with(&[]), numbers(200 * 20, 2));
    folder.write_array("q.npy", "<f4", 20, &numbers(40 * 20, 1));
    for descr in ["<f4", "<f2", "|i1"] {
        folder.write_array("shards/a.npy", descr, 20, &rows[..1000]);
        folder.write_array("shards/b.npy", descr, 20, &rows[1000..]);
        for metric in ["euclidean", "cosine", "inner-product", "correlation", "hamming-bits"] {
            let options = format!("--k 30 --metric {metric}");
            folder.output(&format!("search shards q.npy {options} --out found.ibin"));
            let result = folder.json(&format!("recall shards q.npy found.ibin {options}"));
            assert_eq!([&result["right"], &result["wanted"]], [1200, 1200], "{descr} {metric}");
        }
    }
}

#[test]
fn answers_that_do_not_fit_are_errors() {
    let folder = folder();
    for (found, message) in [
        ("0,4", "found, line 1, column 2: there is no row 4"),
        ("0,-2", "-2 is neither the number of a row nor -1"),
        ("0,1.5", "1.5 is neither"),
        ("0,1\n0,", "must hold the number of a row, or -1"),
        ("0", "found: it has 1 column(s), but needs the k = 2"),
        ("0,1\n0,1", "found: it has 2 row(s), but needs one for each of the 1 queries"),
        ("query,rank,row,distance\n0,1,0,0", "a line for each neighbour"),
    ] {
        folder.write("found", found);
        folder.refuses("recall a.npy query found --k 2", 1, message);
        folder.refuses("recall a.npy query found --k 2 --block-rows 3", 1, message);
    }
}
