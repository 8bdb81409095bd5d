//! The metrics and the narrow types of embeddings.

use crate::Folder;
use crate::arrays::numbers;

#[test]
fn a_saved_index_keeps_its_rows_narrow() {
    let (folder, rows) = (Folder::with(&[]), numbers(50 * 64, 2));
    for (descr, float, name) in
        [("<f2", "<f4", "float16"), ("|i1", "<f8", "int8"), ("|u1", "<f8", "uint8")]
    {
        folder.write_array("narrow.npy", descr, 64, &rows);
        folder.write_array("floats.npy", float, 64, &rows);
        for metric in ["cosine", "inner-product", "hamming-bits"].iter().take(if descr == "<f2" {
            2
        } else {
            3
        }) {
            folder
                .output(&format!("index narrow.npy --metric {metric} --index quantized -o a.knn"));
            assert!(folder.output("info a.knn").contains(&format!("Stored as\t{name}\n")));
            let expected = folder.output(&format!("search floats.npy --k 4 --metric {metric}"));
            assert!(folder.output("search a.knn --k 4") == expected, "{name} {metric}");
        }
    }
}

#[test]
fn a_gap_in_a_narrow_array_is_treated_as_in_any_other() {
    let folder = Folder::with(&[]);
    folder.write_array("a.npy", "<f2", 2, &[0, 0, 1, 0]);
    let mut bytes = folder.bytes("a.npy");
    bytes[128 + 7] = 0x7e;
    folder.write("a.npy", &bytes);
    folder.refuses(
        "search a.npy --k 1",
        1,
        "row 1, column 1 (counted from 0): the value is missing",
    );
    bytes[128 + 3] = 0x7e;
    folder.write("a.npy", &bytes);
    assert!(folder.output("search a.npy --k 1").ends_with("\n0,1,1,1.0\n1,1,0,1.0\n"));
}

#[test]
fn only_the_inner_product_takes_a_negative_radius() {
    let folder = Folder::with(&[
        ("data", "x,y\n1,0\n3,1\n0,-2\n"),
        ("query", "x,y,far\n1,1,-2\n"),
        ("data.svm", "0 1:1\n0 1:3 2:1\n0 2:-2\n"),
        ("query.svm", "0 1:1 2:1\n"),
    ]);
    folder.output("index data --metric inner-product --out product.knn");
    for search in [
        "data query --radius -2 --metric inner-product",
        "data query --radius-column far --metric inner-product",
        "data.svm query.svm --radius -2 --metric inner-product",
        "product.knn query --radius -2",
    ] {
        let found = folder.output(&format!("search {search}"));
        assert_eq!(found, "query,rank,row,distance\n0,1,1,-4.0\n", "{search}");
    }
    folder.output("index data --out plain.knn");
    folder.refuses("search plain.knn query --radius -2", 2, "zero or more");
}

#[test]
fn packed_bits_are_counted_and_not_scaled() {
    let folder = Folder::with(&[("data", "a,b\n255,0\n1,3\n"), ("bad", "a,b\n1,300\n")]);
    for options in ["", "--scale"] {
        let found = folder.output(&format!("search data --k 1 --metric hamming-bits {options}"));
        assert!(found.ends_with("\n0,1,1,9.0\n1,1,0,9.0\n"), "{found}");
    }
    let message = "bad, line 2, column 2 (\"b\"): hamming-bits takes packed bytes";
    folder.refuses("search data bad --k 1 --metric hamming-bits", 1, message);
}

#[test]
fn models_and_outliers_refuse_the_inner_product() {
    let folder = Folder::penguins();
    for command in [
        "fit penguins --out a.knn",
        "eval penguins",
        "eval penguins --folds loo",
        "tune penguins",
        "outliers penguins",
    ] {
        folder.refuses(
            &format!("{command} --metric inner-product"),
            1,
            "inner-product is for searches only",
        );
    }
    folder.refuses(
        "tune penguins --metric cosine,inner-product",
        1,
        "inner-product is for searches only",
    );
}
