use crate::Folder;

#[test]
fn info_accounts_for_every_column_even_one_that_is_refused() {
    let rows: String =
        (0..30).map(|i| format!("{i};{},5;{};;{}\n", i % 4, i % 3, ["no", "yes"][i % 2])).collect();
    let folder = Folder::with(&[("data", &format!("Title\nid;x;z;gap;y\n{rows}30;?;oops;;no\n"))]);
    let expected = "data (semicolons, decimal commas, starting at line 2): 31 rows
label: \"y\"; task: classify, 2 classes

Column\tName\tRead as\tMissing\tValues
1\tid\tleft out: an identifier\t0\t0 to 30
2\tx\ta number\t1\t0.5 to 3.5
3\tz\trefused\t0\t4 values: \"0\" (10), \"1\" (10), \"2\" (10), ...
4\tgap\tleft out: empty\t31\t
5\ty\tthe label\t0\t2 values: \"no\" (16), \"yes\" (15)

refused: data, line 33, column 3 (\"z\"): the column holds numbers, but \"oops\" is not one
";
    assert_eq!(folder.output("info data"), expected);
}

#[test]
fn a_folder_is_described_as_shards_or_refused_as_a_folder() {
    let folder = Folder::with(&[("notes/a.csv", "x\n1\n")]);
    for name in ["shards/a.npy", "shards/b.npy"] {
        folder.write_npy(name, "<f4", "(2, 1)", &[1.0, 2.0].map(f32::to_le_bytes));
    }
    assert!(folder.output("info shards").contains("4 rows"));
    folder.refuses("info notes", 1, "only arrays and Parquet files can be shards");
    folder.refuses("index shards --out a.knn", 1, "shards: this is a folder, so name a file in it");
}
