use crate::Folder;
use crate::arrays::numbers;

const WIDTH: usize = 6;

fn with_queries() -> Folder {
    let folder = Folder::with(&[]);
    folder.write_array("q.npy", "<f4", WIDTH, &numbers(9 * WIDTH, 1));
    folder
}

#[test]
fn blocks_and_shards_of_any_type_give_what_the_whole_gives_in_floats() {
    let rows = numbers(100 * WIDTH, 2);
    for (ending, descr, float) in [
        ("npy", "<f4", "<f4"),
        ("npy", ">f4", "<f4"),
        ("npy", "<f2", "<f4"),
        ("npy", "<f8", "<f8"),
        ("npy", "<i4", "<f8"),
        ("fvecs", "<f4", "<f4"),
        ("bvecs", "|u1", "<f8"),
        ("i8bin", "|i1", "<f8"),
    ] {
        let (folder, name) = (with_queries(), format!("all.{ending}"));
        folder.write_array("floats.npy", float, WIDTH, &rows);
        folder.write_array(&name, descr, WIDTH, &rows);
        for (shard, rows) in rows.chunks(33 * WIDTH).enumerate() {
            folder.write_array(&format!("shards/{shard}.{ending}"), descr, WIDTH, rows);
        }
        folder.write("shards/_SUCCESS", "");
        for options in [
            "--k 10",
            "--k 200 --metric cosine",
            "--k 5 --radius -80 --metric inner-product",
            "--radius 6 --metric hamming-bits",
            "--k 3 --features 4,2",
        ] {
            let whole = folder.output(&format!("search floats.npy q.npy {options}"));
            assert!(whole.lines().count() > 9, "{options}");
            for data in [&name, &format!("{name} --block-rows 7"), "shards"] {
                let found = folder.output(&format!("search {data} q.npy {options}"));
                assert!(found == whole, "{data} of {descr}, {options}");
            }
        }
    }
}

#[test]
fn parquet_files_are_shards_too() {
    let folder = Folder::with(&[]);
    let file = include_bytes!("formats/lists.parquet");
    folder.write("shards/a.parquet", file);
    let whole = folder.output("search shards/a.parquet shards/a.parquet --k 3");
    assert_eq!(folder.output("search shards shards/a.parquet --k 3 --block-rows 2"), whole);

    folder.write("shards/b.parquet", include_bytes!("formats/pandas.parquet"));
    folder.refuses("search shards shards/a.parquet --k 3", 1, "b.parquet: this shard has");
}

#[test]
fn queries_keep_their_words_and_their_empty_rows() {
    let folder = Folder::with(&[("q.vec", "2 2\nup 0 1\n-x 3 3\n"), ("q.csv", "0,1\n,\n3,3\n")]);
    folder.write_array("a.npy", "<f4", 3, &[0, 3, 4, 0, 0, 1, 0, 2, 2]);
    for queries in ["q.vec", "q.csv"] {
        let search = format!("search a.npy {queries} --k 2 --features 2,3");
        let (whole, notes) = folder.run(&search, 0);
        let (found, own) = folder.run(&format!("{search} --block-rows 1"), 0);
        assert_eq!((found, own.replace(", read in blocks", "")), (whole, notes));
    }
}

#[test]
fn queries_that_are_too_many_for_one_batch_keep_their_numbers() {
    let folder = Folder::with(&[]);
    folder.write_array("a.npy", "<f8", 500, &numbers(3 * 500, 2));
    // The queries are read two megabytes at a time, and so large a k lets no more share a batch.
    folder.write_array("q.npy", "<f8", 500, &numbers(600 * 500, 1));
    let search = "search a.npy q.npy --k 10000000";
    assert!(folder.output(&format!("{search} --block-rows 2")) == folder.output(search));
}

#[test]
fn a_bad_shard_is_named_and_leaves_no_output() {
    let (folder, rows) = (with_queries(), numbers(4 * WIDTH, 2));
    folder.write_array("shards/a.npy", "<f4", WIDTH, &rows);
    let refuses = |message: &str| {
        folder.refuses("search shards q.npy --k 1 --block-rows 2 --out found.npy", 1, message);
        assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
    };
    folder.write_array("shards/b.npy", "<f4", 4, &rows);
    refuses("b.npy: this shard has 4 columns, but");
    folder.write_array("shards/b.npy", "<f2", WIDTH, &rows);
    refuses("b.npy: this shard has an array of float16, but");

    let mut bytes = folder.bytes("shards/a.npy");
    let last = bytes.len() - 4;
    folder.write("shards/b.npy", &bytes[..last]);
    refuses("b.npy: the file is cut short");
    for (value, message) in
        [(f32::NAN, "the value is missing"), (1e30, "1.0000000150474662e30 is too large")]
    {
        bytes[last..].copy_from_slice(&value.to_le_bytes());
        folder.write("shards/b.npy", &bytes);
        refuses(&format!("b.npy, row 3, column 5 (counted from 0): {message}"));
    }
    folder.write("shards/a.txt", "1,2\n");
    refuses("a.txt: only arrays and Parquet files");
}

#[test]
fn a_folder_refuses_what_needs_all_the_rows() {
    let folder = with_queries();
    folder.write_array("shards/a.npy", "<f4", WIDTH, &numbers(4 * WIDTH, 2));
    for options in ["--scale", "--by 1", "--keep 1", "--count", "--index linear", "--text 1"] {
        let message = format!("{} needs all of DATA", options.split(' ').next().unwrap());
        folder.refuses(&format!("search shards q.npy --radius 1 {options}"), 2, &message);
    }
    folder.refuses("search shards --k 1", 2, "without QUERIES");
    folder.refuses("search shards q.npy --k 1 --metric mahalanobis", 2, "learns from the rows");
    folder.refuses("search shards q.npy --k 1 --out shards/a.npy", 2, "is an input");
}

#[test]
fn shards_go_by_their_names_and_may_be_empty() {
    let folder = Folder::with(&[("query", "1\n")]);
    folder.write_array("shards/1.npy", "<f4", 1, &[]);
    folder.refuses("search shards query --k 1", 1, "shards: there are no rows");
    folder.write_array("shards/2.npy", "<f4", 1, &[1]);
    folder.write_array("shards/10.npy", "<f4", 1, &[5, 6]);
    let (found, notes) = folder.run("search shards query --k 1", 0);
    assert!(found.ends_with("\n0,1,2,0.0\n") && notes.contains("10.npy comes before"), "{notes}");
}
