//! The formats of `search --out`.

use crate::Folder;

fn folder() -> Folder {
    Folder::with(&[("data", "name,x\n=a,0\n\"b,c\",1\nd,5\n"), ("queries", "x\n4\n0.25\n")])
}

#[test]
fn arrays_hold_the_rows() {
    let folder = folder();
    for name in ["a.ivecs", "a.ibin", "a.npy", "a.csv"] {
        assert_eq!(folder.output(&format!("search data queries --k 2 --out {name}")), "");
    }
    assert_eq!(folder.read("a.csv"), folder.output("search data queries --k 2"));
    assert_eq!(folder.bytes("a.ivecs"), [2, 2, 1, 2, 0, 1].map(i32::to_le_bytes).concat());
    assert_eq!(folder.bytes("a.ibin"), [2, 2, 2, 1, 0, 1].map(i32::to_le_bytes).concat());
    let header = "{'descr': '<i8', 'fortran_order': False, 'shape': (2, 2)}";
    let header = format!("NUMPY\x01\x00\x76\x00{header:117}\n");
    let rows = [2, 1, 0, 1].map(i64::to_le_bytes).concat();
    assert_eq!(folder.bytes("a.npy"), [b"\x93", header.as_bytes(), &rows].concat());
}

#[test]
fn parquet_has_the_columns_of_the_csv_with_exact_text() {
    let folder = folder();
    // A search of the result for one query prints each of its rows.
    let cells = |columns: &str| {
        folder.write("origin", "query\n0\n");
        let search =
            format!("search a.parquet origin --features query --k 9 --keep {columns} --raw-text");
        let found = folder.output(&search);
        Vec::from_iter(found.lines().skip(1).map(|line| line.splitn(5, ',').last().unwrap()))
            .join(" ")
    };
    folder.output("search data queries --k 2 --keep name --out a.parquet");
    assert_eq!(
        cells("rank,row,distance,name"),
        "1,2,1.0,d 2,1,3.0,\"b,c\" 1,0,0.25,=a 2,1,0.75,\"b,c\""
    );
    folder.output("search data queries --radius 1 --count --out a.parquet");
    assert_eq!(cells("count"), "1 2");
}

#[test]
fn a_result_that_does_not_fit_its_format_leaves_the_old_file() {
    let folder = folder();
    folder.write("a.ivecs", "old");
    for (options, status, message) in [
        ("--k 4", 1, "cannot write a.ivecs: query 0 has 3 neighbour(s), but an array needs k = 4"),
        ("--k 2 --radius 1", 1, "query 0 has 1 neighbour(s)"),
        ("--radius 1", 2, "needs --k"),
        ("--k 1 --keep name", 2, "takes no --keep"),
    ] {
        folder.refuses(&format!("search data queries {options} --out a.ivecs"), status, message);
        assert_eq!(folder.read("a.ivecs"), "old");
    }
    folder.refuses("search data queries --k 1 --out a.json", 2, "--out must end in");
}
