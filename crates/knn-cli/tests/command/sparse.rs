//! Columns of text, and LIBSVM files.

use super::Folder;

const TITLES: &str = "id,title,kind
1,A chess game,games
2,\"Card game, for two\",games
3,Chess engine,games
4,Serif font,fonts
5,A font for maths,fonts
6,Maths symbols,fonts
";

/// The column of this number, from 0, without the header.
fn column(csv: &str, at: usize) -> Vec<&str> {
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect()
}

#[test]
fn a_saved_model_of_text_knows_its_column_and_its_words() {
    let new = "title,n\nNEW CHESS clock,1\nbold serif,2\n,3\n";
    let folder = Folder::with(&[("titles", TITLES), ("new", new)]);
    let (_, notes) = folder.run("fit titles --text title --k 1 --out model", 0);
    assert!(notes.contains("text, by its words: \"title\"") && notes.contains("cosine"), "{notes}");
    let (out, notes) = folder.run("predict model new", 0);
    assert_eq!(Vec::from_iter(out.lines().skip(1).take(2)), ["games", "fonts"]);
    assert!(notes.contains("1 row(s) have no features") && !notes.contains("categor"), "{notes}");
    assert!(folder.output("info model").contains("10 different words"));
}

#[test]
fn text_is_evaluated_and_tuned() {
    let folder = Folder::with(&[("titles", TITLES), ("test", "title,kind\ncard tricks,games\n")]);
    assert_eq!(folder.json("tune titles --text title --folds 3")["best"]["metric"], "cosine");
    let (out, notes) = folder.run("eval titles --text title --k 1 --test test", 0);
    assert!(out.contains("100") && !notes.contains("categor"), "{out}{notes}");
}

#[test]
fn trigrams_match_misspelt_names_with_or_without_a_saved_index() {
    let people = "name,town\nJohn Smith,A\nJane Smythe,B\nAnna Berg,A\nAnne Berger,B\n";
    let folder =
        Folder::with(&[("people", people), ("asked", "who,town\njon smith,A\nana berg,B\n")]);
    let options = "--text name --trigrams --keep name";
    let found = folder.output(&format!("search people asked --match name=who --k 1 {options}"));
    assert_eq!(column(&found, 2), ["0", "2"]);
    folder.output(&format!("index people {options} --out saved"));
    assert_eq!(folder.output("search saved asked --match name=who --k 1"), found);
    let by_town = format!("search people asked --match name=who --k 1 --by town {options}");
    assert_eq!(column(&folder.output(&by_town), 2), ["0", "3"]);
    assert_eq!(
        column(&folder.output(&format!("search people --k 1 {options}")), 2),
        ["1", "3", "3", "2"]
    );
}

#[test]
fn a_text_with_no_known_token_matches_nothing() {
    let firms = "name,town,r\nH&M,A,1\nred mill,B,0\nP&G,A,1\nred mill,B,1\nold inn,C,1\n";
    let asked = "name,town,r\nC&A,A,1\nred mill,B,0\nnew,B,1\ninn,A,1\n";
    let folder = Folder::with(&[
        ("firms", firms),
        ("asked", asked),
        ("inn", "name\nold inn\n"),
        ("some", "row\n2\n4\n"),
    ]);
    let pairs = |options: &str| {
        let found = folder.output(&format!("search {options}"));
        let lines = column(&found, 0).into_iter().zip(column(&found, 2));
        Vec::from_iter(lines.map(|(query, row)| format!("{query}-{row}"))).join(" ")
    };
    assert_eq!(pairs("firms --text name --k 2"), "1-3 1-4 3-1 3-4 4-1 4-3");
    assert_eq!(pairs("firms --text name --k 2 --by town"), "1-3 3-1");
    assert_eq!(pairs("firms --text name --radius-column r"), "1-3 3-1 3-4 4-1 4-3");
    assert_eq!(pairs("firms asked --text name --k 1 --by town"), "1-1");
    assert_eq!(pairs("firms asked --text name --radius-column r"), "1-1 1-3 3-4 3-1 3-3");
    assert_eq!(pairs("inn asked --text name --k 1"), "3-0");
    folder.output("index firms --text name --out saved");
    assert_eq!(pairs("saved asked --k 1"), "1-1 3-4");
    assert_eq!(pairs("firms --text name --k 1 --among some"), "1-4 3-4");
    assert_eq!(pairs("saved asked --k 2 --among some"), "1-4 3-4");

    let (found, _) = folder.run("search firms --text name --radius 0.1 --pairs", 0);
    assert_eq!(column(&found, 0), ["1"]);
    let (counts, notes) = folder.run("search saved asked --radius 1 --count", 0);
    assert_eq!(column(&counts, 1), ["0", "3", "0", "3"]);
    assert!(
        notes.contains("2 row(s) have no token") && notes.contains("2 query row(s)"),
        "{notes}"
    );
    let (_, notes) = folder.run("fit firms --text name --label town --k 1 --out model", 0);
    assert!(notes.contains("2 row(s) have no token"), "{notes}");
}

const SVM: &str = "# A comment\r\n+1 1:3 2000000000:4\r\n-1 qid:7 2:1 # another\r\n\r\n-1\r\n+1 2000000000:4 1:2.5e0 \r\n";

#[test]
fn a_libsvm_file_is_searched_fitted_and_tested() {
    let folder = Folder::with(&[("svm", SVM), ("new", "1:3 5:0.5 2000000000:4\n2:1\n")]);
    let found = folder.output("search svm --k 1");
    assert_eq!(found, "query,rank,row,distance\n0,1,3,0.5\n1,1,2,1.0\n2,1,1,1.0\n3,1,0,0.5\n");
    folder.output("index svm --out saved");
    assert_eq!(column(&folder.output("search saved new --k 1"), 3), ["0.5", "0.0"]);
    folder.output("fit svm --k 1 --out model");
    assert_eq!(folder.output("predict model new"), "prediction\n1\n-1\n");
    assert!(folder.output("eval svm --k 1 --test svm").contains("100"));
    assert!(folder.output("eval svm --k 1 --test svm").contains("scale none"));
    assert!(folder.output("info svm").contains("sparse rows"));
}

#[test]
fn what_does_not_go_with_sparse_rows_is_refused() {
    let broken = "1 1:2 2:3\n1 1:2 x:3\n";
    let folder = Folder::with(&[
        ("svm", SVM),
        ("titles", TITLES),
        ("broken", broken),
        ("plain", "1,2\n3,4\n"),
    ]);
    folder.refuses("search broken --k 1", 1, "line 2: \"x:3\" is not index:value");
    folder.refuses("search svm plain --k 1", 1, "a LIBSVM file goes only with another");
    folder.refuses("search plain svm --k 1", 1, "a LIBSVM file goes only with another");
    folder.refuses(
        "search svm --k 1 --metric chebyshev",
        1,
        "cosine, inner-product, euclidean, manhattan and jaccard",
    );
    folder.refuses("eval svm --k 1 --folds 2 --scale standard", 1, "the scale must be none");
    for command in ["search svm --k 1", "search titles --text title --k 1", "index svm --out a"] {
        folder.refuses(&format!("{command} --scale"), 1, "the scale must be none");
    }
    for command in [
        "compare svm",
        "plot svm --out map.svg",
        "outliers svm",
        "impute svm",
        "outliers titles --text title",
    ] {
        folder.refuses(command, 1, "not sparse rows or text");
    }
    for command in ["compare", "plot", "outliers", "impute"] {
        assert!(!folder.output(&format!("{command} --help")).contains("--text"));
    }
    folder.refuses("search titles --k 1 --trigrams", 2, "--text");
    folder.refuses("search titles --k 1 --features title", 1, "--text COLUMN");
    folder.refuses(
        "search titles --k 1 --features title --trigrams title",
        2,
        "--text COLUMN --trigrams",
    );
    folder.refuses("search titles --k 1 --text title --features id", 2, "cannot be used with");
}

#[test]
fn several_columns_of_text_count_as_one() {
    let apart = "name,zip,kind\nAnn Lee,01067,a\nBo Wu,,b\nAnn Wu,20095,a\nCy Lee,20095,b\n";
    let joined = "text,kind\nAnn Lee 01067,a\nBo Wu,b\nAnn Wu 20095,a\nCy Lee 20095,b\n";
    let run = |data, queries, columns| {
        let folder = Folder::with(&[("data", data), ("new", queries)]);
        folder.output(&format!("index data --text {columns} --trigrams --out index"));
        folder.output(&format!("fit data --text {columns} --k 2 --weights distance --out model"));
        folder.output(&format!("eval data --text {columns} --k 1 --folds loo"));
        ["search index new --k 3", "predict model new --proba", "predict model new --explain"]
            .map(|command| folder.output(command))
    };
    assert_eq!(
        run(apart, "id,zip,name\n1,01067,Bo\n2,,Cy Wu\n3,20095,\n", "name,zip"),
        run(joined, "id,text\n1,Bo 01067\n2,Cy Wu\n3,20095\n", "text")
    );
}
