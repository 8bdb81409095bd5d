//! Files whose meaning must carry through from one command to the next.

use crate::Folder;

#[test]
fn haversine_finds_the_latitude_by_its_name() {
    // At 60 degrees north, one degree of latitude is farther than 1.5 degrees of longitude.
    let folder = Folder::with(&[
        ("places", "lng,Lat,side\n101.5,60,east\n100,61,north\n101.6,60,east\n100,62,north\n"),
        ("here", "lng,Lat,side\n100,60,east\n"),
    ]);
    let found = folder.output("search places here --metric haversine --k 1");
    assert!(found.contains("0,1,0,83.39"), "{found}");
    folder.output("index places --metric haversine --out index");
    assert_eq!(folder.output("search index here --k 1"), found);
    assert_eq!(folder.json("eval places --test here --metric haversine --k 1")["errors"], 0);
    for command in ["fit places", "tune places --folds 2"] {
        folder.output(&format!("{command} --metric haversine --k 1 --out model"));
        assert_eq!(folder.output("predict model here"), "prediction\neast\n");
    }
    folder.output("compare places --metric haversine --k 1");
    folder.output("plot places --metric haversine --k 1 --out map.svg");
}

#[test]
fn a_blank_line_in_one_column_of_queries_is_a_row() {
    let folder = Folder::clusters();
    folder.output("fit data --k 1 --out model");
    for (text, rows) in [("x\n1\n\n11\n\n", 3), ("\n1\n\n11", 4), ("x\n1\n11\n\"\"\n", 3)] {
        folder.write("new", text);
        assert_eq!(folder.output("predict model new").lines().count(), 1 + rows, "{text}");
    }
    let (output, notes) = folder.run("search data new --k 1", 0);
    assert!(output.lines().count() == 3 && notes.contains("1 query row(s) have no coordinates"));
}

#[test]
fn codes_are_predicted_as_they_were_spelt() {
    let folder =
        Folder::with(&[("data", "x,code\n1,0117\n2,117\n3,3.10\n"), ("new", "x\n1,2\n2\n3\n")]);
    folder.output("fit data --task classify --k 1 --out model");
    assert_eq!(folder.output("predict model new"), "prediction\n0117\n117\n3.10\n");
}

#[test]
fn the_options_settle_the_decimal_mark_and_the_missing_values() {
    let folder = Folder::with(&[("data", "x;y\n1.250;0\n2.250;-200\n")]);
    folder.refuses("search data --k 1", 1, "--decimal comma");
    assert!(
        folder.output("search data --k 1 --features x --decimal comma").contains("0,1,1,1000.0")
    );
    folder.refuses("search data --k 1 --decimal . --missing -200,-1", 1, "line 3, column 2");
}

#[test]
fn queries_are_read_with_the_decimal_mark_of_the_rows() {
    let folder = Folder::with(&[("data", "x;y\n1,5;0\n1.250,5;0\n"), ("new", "x;y\n1.250;0\n")]);
    assert_eq!(folder.output("search data new --k 1"), "query,rank,row,distance\n0,1,1,0.5\n");
}

/// Saturated outputs of a softmax: one value is 1, and the others are far too small to square.
#[test]
fn f32_rows_with_tiny_gaps_are_searched_in_f64() {
    let row = |row: usize| {
        let mut cells = [1e-30 * (row + 1) as f32, 1e-28, 1e-26, (row / 2500) as f32];
        cells[1 + row % 2] = 1.0;
        cells.map(f32::to_le_bytes)
    };
    let folder = Folder::with(&[]);
    folder.write_npy("data", "<f4", "(5000, 4)", &Vec::from_iter((0..5000).flat_map(row)));
    folder.output("index data --out index");
    for arguments in ["search data data --k 1", "search index data --k 1"] {
        let found = folder.output(arguments);
        let expected = (0..5000).map(|row| format!("{row},1,{row},0.0"));
        assert!(found.lines().skip(1).eq(expected), "{arguments}");
    }
    // The last column is the label, and only the tiny values tell it.
    folder.output("fit data --k 1 --scale none --out model");
    assert!(folder.output("info model").contains("f64"));
    let report = folder.json("eval data --k 1 --scale none --folds 5");
    assert!(report["accuracy"].as_f64().unwrap() > 0.99, "{report}");

    folder.output("index data --metric manhattan --out index");
    assert!(folder.output("info index").contains("f32"));
}

#[test]
fn a_predicted_class_that_is_spelt_na_reads_back() {
    let folder = Folder::with(&[
        ("data", "x,land\n1,\"NA\"\n5,DE\n9,FR\n"),
        ("new", "x,note\n1,NA\n5,\n9,\n"),
    ]);
    folder.output("fit data --k 1 --out model");
    let predicted = folder.output("predict model new --keep x,note");
    assert_eq!(predicted, "x,note,prediction\n1,NA,\"NA\"\n5,,DE\n9,,FR\n");
    folder.write("predicted", predicted);
    assert!(folder.output("info predicted").contains("3 classes"));
}

#[test]
fn haversine_takes_x_for_the_longitude_and_says_so() {
    let folder = Folder::with(&[
        ("places", "X,Y,floors\n2.35,48.85,1\n-0.12,51.5,2\n"),
        ("bare", "48.85,2.35\n51.5,-0.12\n"),
        ("here", "lon,lat\n-0.12,51.5\n"),
    ]);
    let (found, notes) = folder.run("search places --metric haversine --k 1", 0);
    assert!(found.contains("0,1,1,343.1"), "{found}");
    assert!(notes.contains("latitude: \"Y\"\n  longitude: \"X\""), "{notes}");
    let (found, notes) = folder.run("search bare here --metric haversine --k 1", 0);
    assert!(found.ends_with("0,1,1,0.0\n"), "{found}");
    assert!(notes.contains("latitude: column 1") && notes.contains("latitude: \"lat\""), "{notes}");
    let notes = folder.run("fit places --metric haversine --k 1 --out model", 0).1;
    assert!(notes.contains("latitude: \"Y\""), "{notes}");
}

#[test]
fn predict_answers_every_row_and_reports_every_other_line() {
    let folder = Folder::clusters();
    folder.output("fit data --k 1 --out model");
    folder.write("new", "song,x\nE,1\n# 1 Hit,11\n# a comment\nF,2\n,\n");
    let (out, notes) = folder.run("predict model new", 0);
    assert_eq!(out, "prediction\na\nb\na\n");
    assert!(notes.contains("new: skipped: a comment (line 4); an empty row (line 6)"), "{notes}");
}

#[test]
fn the_apostrophe_before_a_formula_is_counted_and_comes_off_again() {
    let data = "x,phone,test\n1,+44 20,-ve\n2,''=A1,+ve\n";
    let folder = Folder::with(&[("data", data)]);
    let (guarded, notes) = folder.run("impute data", 0);
    assert_eq!(guarded, "x,phone,test\n1,'+44 20,'-ve\n2,''=A1,'+ve\n");
    assert!(notes.contains("4 value(s) got a leading apostrophe"), "{notes}");
    folder.write("again", &guarded);
    assert_eq!(folder.output("impute again"), guarded);
    assert_eq!(folder.output("impute again --raw-text"), data.replace("''", "'"));

    folder.output("fit data --k 1 --features x --out model");
    for command in
        ["predict model again", "search data --k 1 --keep test", "outliers data --keep test"]
    {
        let (out, notes) = folder.run(command, 0);
        assert!(out.contains("'-ve") && notes.contains("--raw-text"), "{command}");
        let (out, notes) = folder.run(&format!("{command} --raw-text"), 0);
        assert!(
            out.contains("-ve") && !out.contains("'-ve") && !notes.contains("--raw-text"),
            "{command}"
        );
    }
    folder.output("eval data --test again --k 1 --predictions tested --raw-text");
    assert!(folder.read("tested").contains("\n0,-ve,-ve,"));
}
