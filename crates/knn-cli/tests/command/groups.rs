//! `knn search --groups`.

use crate::Folder;

const PLACES: &str = "name,x,town\nAda,0,A\nBen,9,A\nCy,2,A\nDi,1,B\nEd,9,A\n";

#[test]
fn a_group_is_the_lowest_row_of_a_chain() {
    let folder = Folder::with(&[("places", PLACES)]);
    for (options, expected) in [
        ("", "row,group\n0,0\n1,1\n2,0\n3,0\n4,1\n"),
        ("--by town --keep name", "row,group,name\n0,0,Ada\n1,1,Ben\n2,2,Cy\n3,3,Di\n4,1,Ed\n"),
    ] {
        assert_eq!(
            folder.output(&format!("search places --radius 1 --groups {options}")),
            expected
        );
        folder.output(&format!("index places --out saved {options}"));
        assert_eq!(folder.output("search saved --radius 1 --groups"), expected);
    }
    folder.output("search places --radius 1 --groups --keep name --out groups.parquet");
    let kept = "search groups.parquet --features row --radius 0 --groups --keep group,name";
    assert!(folder.output(kept).ends_with("\n3,3,0,Di\n4,4,1,Ed\n"));
}

#[test]
fn sparse_rows_have_groups_and_blank_texts_stay_alone() {
    let texts = "name,street\nAnn Lee,Elm Road\n?,\nAnn,Lee Elm Road\nAnn Lee,Oak Way\n,?\n";
    let folder = Folder::with(&[("svm", "0 1:1\n0 7:1\n0 1:1.5\n"), ("texts", texts)]);
    assert_eq!(folder.output("search svm --radius 1 --groups"), "row,group\n0,0\n1,1\n2,0\n");
    assert_eq!(
        folder.output("search texts --text name,street --radius 0.1 --groups --all-rows"),
        "row,group\n0,0\n1,1\n2,0\n3,3\n4,4\n"
    );
}

#[test]
fn groups_need_a_radius_and_one_file() {
    let folder = Folder::with(&[("places", PLACES)]);
    folder.refuses("search places --groups", 2, "--radius");
    for other in ["places", "--k 1", "--pairs", "--count", "--among places"] {
        folder.refuses(&format!("search places --radius 1 --groups {other}"), 2, "cannot be used");
    }
    folder.refuses("search places --radius 1 --groups --out a.npy", 2, "needs --k");
}
