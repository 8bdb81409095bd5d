use knn_index::{DynamicIndex, Euclidean};

use crate::Folder;

const SHOPS: &str = "name,x,y\nbaker,0,0\ngrocer,3,4\nflorist,0,1\ntailor,9,2\n";

#[test]
fn a_saved_index_prints_what_its_table_does() {
    let folder = Folder::with(&[("shops.csv", SHOPS), ("homes.csv", "y,x\n4,1\n2,8\n")]);
    for options in ["", "--metric cosine --index vp-tree", "--metric mahalanobis --index linear"] {
        assert_eq!(
            folder.output(&format!("index shops.csv --features x,y -o a.knn {options}")),
            ""
        );
        for wanted in ["--k 2", "homes.csv --k 3", "homes.csv --radius 3.5"] {
            let raw = folder.output(&format!("search shops.csv {wanted} --features x,y {options}"));
            assert_eq!(folder.output(&format!("search a.knn {wanted}")), raw);
            assert_eq!(folder.output(&format!("search a.knn {wanted} {options}")), raw);
        }
    }
}

#[test]
fn a_saved_index_remembers_which_unnamed_columns_it_took() {
    let folder = Folder::with(&[("data.csv", "0,7\n7,0\n"), ("queries.csv", "0,6\n")]);
    folder.output("index data.csv --features 2,1 --out a.knn");
    assert_eq!(
        folder.output("search a.knn queries.csv --k 1"),
        "query,rank,row,distance\n0,1,0,1.0\n"
    );
}

#[test]
fn options_that_contradict_the_file_are_errors() {
    let folder = Folder::with(&[("shops.csv", SHOPS)]);
    folder.output("index shops.csv --features x,y --metric manhattan --index kd-tree -o a.knn");
    folder.refuses("search a.knn --k 1 --metric euclidean", 1, "metric manhattan, not euclidean");
    folder.refuses("search a.knn --k 1 --index linear", 1, "kd-tree index, not a linear");
    folder.refuses("search a.knn --k 1 --features x", 2, "knows its columns");
    folder.refuses("index shops.csv --features x,y --out shops.csv", 2, "is an input");
}

#[test]
fn info_describes_a_saved_file_and_notices_damage() {
    let folder = Folder::with(&[("shops.csv", SHOPS)]);
    folder.output("index shops.csv --features x,y --metric cosine --index linear -o a.knn");
    let facts = "Holds\tan index, in format 3\nMetric\tcosine\nIndex\tlinear\nRows\t4\n\
                 Columns\t2: x, y\nFloat\tf64\nMemory\t128 bytes\n";
    assert_eq!(folder.output("info a.knn"), facts);

    folder.output("fit shops.csv --label name --k 1 --out model.knn");
    assert!(folder.output("info model.knn").starts_with("Holds\ta model, in format 3\nPredicts"));
    folder.refuses("search model.knn --k 1", 1, "holds a model, not an index");

    let mut bytes = std::fs::read(folder.0.path().join("a.knn")).unwrap();
    let last_value = bytes.len() - 5;
    bytes[last_value] ^= 1;
    folder.write("a.knn", bytes);
    folder.refuses("info a.knn", 1, "a.knn: the file is damaged");
    folder.refuses("search a.knn --k 1", 1, "a.knn: the file is damaged");
}

#[test]
fn a_dynamic_index_answers_with_its_ids() {
    let folder = Folder::with(&[("near", "1\n"), ("far", "99\n")]);
    let mut index = DynamicIndex::<f32>::new(1, Euclidean).unwrap();
    index.save(folder.0.path().join("empty")).unwrap();
    for (id, x) in [(700, 0.0), (12, 2.0), (5, 1.0), (u64::MAX, 50.0)] {
        index.insert(id, &[x]).unwrap();
    }
    index.remove(5).unwrap();
    index.save(folder.0.path().join("live")).unwrap();

    let facts = "Holds\ta dynamic index, in format 3\nMetric\teuclidean\nRows\t3\nColumns\t1\n";
    assert!(folder.output("info live").starts_with(facts));
    let (head, last) = ("query,rank,row,distance\n", u64::MAX);
    for (arguments, expected) in [
        ("empty near --k 2", head.to_owned()),
        ("live near --k 2", format!("{head}0,1,12,1.0\n0,2,700,1.0\n")),
        ("live --radius 2 --pairs", format!("{head}12,1,700,2.0\n")),
        ("live --radius 2 --count", format!("query,count\n12,1\n700,1\n{last},0\n")),
        ("live --radius 2 --groups", format!("row,group\n12,12\n700,12\n{last},{last}\n")),
    ] {
        assert_eq!(folder.output(&format!("search {arguments}")), expected);
    }
    folder.output("search live near --k 1 --out found.ivecs");
    assert_eq!(folder.bytes("found.ivecs"), [1, 12].map(i32::to_le_bytes).as_flattened());
    for name in ["found.npy", "found.parquet"] {
        folder.refuses(&format!("search live far --k 1 --out {name}"), 1, "too large for int64");
    }
    folder.refuses("search live --k 1 --among near", 2, "a dynamic index has ids");
}
