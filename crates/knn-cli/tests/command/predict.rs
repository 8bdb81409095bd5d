use crate::Folder;

#[test]
fn a_last_row_of_totals_is_refused_in_a_test_file_and_pointed_out_among_queries() {
    let folder = Folder::with(&[
        ("data", "shop,x,y\na,1,0.5\nb,2,1.5\n"),
        ("stations", "shop,x,y\nTotal,1,0.5\nb,2,1.5\n"),
        ("new", "shop,x,y\na,1,0.5\nb,2,1.5\nTotal,7,9\n"),
    ]);
    let message = "new, line 4: the last row starts with \"Total\"";
    folder.refuses("eval data --k 1 --test new", 1, message);
    folder.output("fit data --k 1 --out model");
    assert!(folder.run("predict model new", 0).1.contains(message));
    folder.output("eval stations --k 1 --test new");
}

#[test]
fn blank_rows_keep_their_places_across_blocks_and_none_comes_after_the_last_row() {
    let folder = Folder::with(&[("data", "x,kind\n0,a\n1,a\n10,b\n")]);
    let blank = format!("{},\n", " ".repeat(1000));
    let (few, many) = (blank.repeat(100), blank.repeat(4500));
    folder.write("new", format!("x,tag\n10,p\n{few}\n9,q\n{many}8,r\n{many}"));
    folder.output("fit data --k 1 --out model");
    let [few, many] = [100, 4500].map(|rows| ",\n".repeat(rows));
    let expected = format!("tag,prediction\np,b\n{few}q,b\n{many}r,b\n");
    assert!(folder.output("predict model new --keep tag") == expected);
}

/// The output for `queries` of a model that was fitted on `train`.
#[track_caller]
fn predict(train: &str, fitting: &str, queries: &str, options: &str) -> String {
    let folder = Folder::with(&[("train", train), ("queries", queries)]);
    folder.output(&format!("fit train --out model {fitting}"));
    folder.output(&format!("predict model queries {options}"))
}

const MIXED: &str = "id,size,code,kind\n1,0,7,a\n2,10,7,b\n3,0,8,c\n4,,8,c\n5,10,9,d\n";

#[test]
fn columns_come_by_name_or_position_with_or_without_the_label() {
    for queries in [
        "id,size,code,kind\n9,1,8,?\n9,9,7.0,a\n",
        "CODE;note;Size\n8;hello;1\n7;;9\n",
        "9,1,8,x\n9,9,7,x\n",
        "9,1,8\n9,9,7\n",
        "1,8\n9,7\n",
    ] {
        assert_eq!(predict(MIXED, "--k 1 --categories code", queries, ""), "prediction\nc\nb\n");
    }
    let extra = predict(MIXED, "--k 1 --categories code", "u,1,8\n", "--keep 1 --ignore 1");
    assert_eq!(extra, "column 1,prediction\nu,c\n");
}

#[test]
fn a_category_that_training_lacked_is_pointed_out() {
    let folder = Folder::with(&[("train", "red,1\nred,2\nblue,2\n"), ("new", "red,1\nblau,2\n")]);
    folder.output("fit train --k 1 --out model");
    for arguments in ["predict model new", "eval train --test new --k 1"] {
        let notes = folder.run(arguments, 0).1;
        assert!(notes.contains("new, line 2, column 1: \"blau\" is unlike every"), "{notes}");
    }
}

#[test]
fn a_first_line_of_known_categories_is_a_row() {
    let train = "red,big,a\nred,small,b\nblue,big,a\n";
    assert_eq!(predict(train, "--k 1", "red,small\n", ""), "prediction\nb\n");
}

#[test]
fn every_row_gets_a_line_and_identifiers_keep_their_spelling() {
    let queries = "id,size\n007,1\n,\n\n12345678901234567890,NA\n\"a,b\",9\n,\n";
    let expected = "id,prediction\n007,a\n,\n12345678901234567890,\n\"a,b\",c\n";
    assert_eq!(predict("size,y\n0,a\n5,b\n9,c\n", "--k 1", queries, "--keep id"), expected);
}

#[test]
fn rows_stay_in_order_across_batches() {
    let padding = " ".repeat(1000);
    let line = |i| {
        if i % 5 == 1 { format!("{padding},\n") } else { format!("{i},{}{padding}\n", i % 2 * 9) }
    };
    let queries: String = (0..5000).map(line).collect();
    let answer =
        |i: usize| if i % 5 == 1 { ",\n".into() } else { format!("{i},{}\n", ["a", "c"][i % 2]) };
    let output = predict("0,a\n5,b\n9,c\n", "--k 1", &queries, "--keep 1 --ignore 1");
    assert!(output == format!("column 1,prediction\n{}", String::from_iter((0..5000).map(answer))));
}

#[test]
fn an_empty_neighbourhood_has_an_empty_cell() {
    let (train, fitting) = ("0,10\n1,20\n", "--radius 1 --scale none --task regress");
    assert_eq!(predict(train, fitting, "0.5\n50\n", ""), "prediction\n15.0\n\"\"\n");
    assert!(predict(train, fitting, "50\n", "--explain").ends_with("share\n,0,,,,,\n"));
}

#[test]
fn shares_and_reasons_add_up_and_name_the_rows_of_the_training_file() {
    let (train, fitting) = ("9,c\n7,\n1,a\n3,b\n", "--k 2 --scale none --weights distance");
    let expected = "prediction,probability_a,probability_b,probability_c\na,0.75,0.25,0.0\n";
    assert_eq!(predict(train, fitting, "0\n", "--proba"), expected);
    let expected =
        "prediction,query,rank,row,distance,label,share\na,0,1,2,1.0,a,0.75\na,0,2,3,3.0,b,0.25\n";
    assert_eq!(predict(train, fitting, "0\n", "--explain"), expected);
}

#[test]
fn weights_and_averages_reach_the_model() {
    let train = "x,w,y\n0,1,a\n1,1,a\n2,5,b\n";
    for (fitting, class) in
        [("--ignore w", 'a'), ("--row-weights w", 'b'), ("--ignore w --class-weights b=3", 'b')]
    {
        assert_eq!(
            predict(train, &format!("--k 3 {fitting}"), "x\n0\n", ""),
            format!("prediction\n{class}\n")
        );
    }
    let train = "x,p,q\n0,1.5,-1\n1,2.5,-2\n2,90,-30\n";
    let several = predict(train, "--k 3 --label p,q --average median", "x\n0\n", "");
    assert_eq!(several, "prediction_p,prediction_q\n2.5,-2.0\n");
}

#[test]
fn the_wrong_file_or_a_bad_cell_is_named() {
    let folder = Folder::clusters();
    folder.write("word", "x\n1\nten\n");
    folder.output("fit data --out model");
    folder.refuses(
        "predict model word",
        1,
        "word, line 3, column 1 (\"x\"): \"ten\" is not a number",
    );
    folder.refuses("predict data data", 1, "error: data: ");
    folder.refuses("predict model model", 1, "this is a saved index or model");
    folder.refuses("predict model data --keep name", 1, "there is no column \"name\"");
}

#[test]
fn the_cells_that_were_unlike_training_are_counted_by_column() {
    let data = "size,port,y\n0,Cobh,a\n5,Cobh,b\n9,Dover,c\n";
    let new = "size,port\n,Cobh\n,Cobh\n500,Leith\nNA,NA\n";
    let folder = Folder::with(&[("data", data), ("new", new)]);
    folder.output("fit data --k 1 --out model");
    let (answers, notes) = folder.run("predict model new", 0);
    assert_eq!(answers, "prediction\nb\nb\nc\n\"\"\n");
    for line in [
        "filled with the training median: 3 in \"size\"",
        "missing categories: 1 in \"port\"",
        "categories that training did not have: 1 in \"port\"",
        "far outside the training range: 1 in \"size\"",
        "1 row(s) have no features",
    ] {
        assert!(notes.contains(line), "{notes}");
    }
}

#[test]
fn a_file_sorted_by_its_label_predicts_as_a_shuffled_one() {
    let rows = [("p,yes\n", 6), ("p,no\n", 24), ("q,no\n", 6), ("q,yes\n", 24)];
    let train = format!("kind,y\n{}", rows.map(|(row, count)| row.repeat(count)).concat());
    assert_eq!(predict(&train, "", "kind\np\nq\n", ""), "prediction\nno\nyes\n");
    assert_eq!(predict(&train, "--tied-rows first", "kind\np\nq\n", ""), "prediction\nyes\nno\n");
}

#[test]
fn a_saved_model_knows_its_files_decimal_mark() {
    assert_eq!(predict("x;y\n1,5;a\n1.250,5;b\n", "--k 1", "x\n1.250\n", ""), "prediction\nb\n");
}

#[test]
fn the_adjusted_targets_add_up_to_a_linear_prediction() {
    let rows = (0..200).map(|row| format!("{},{}\n", row * row % 997, 3 * (row * row % 997)));
    let data = format!("x,y\n{}", String::from_iter(rows));
    let folder = Folder::with(&[("data", &data), ("new", "x\n500.5\n")]);
    folder.output("fit data --scale learned --metric manhattan --average linear --out model");
    let out = folder.output("predict model new --explain");
    assert!(out.starts_with("prediction,query,rank,row,distance,label,share,adjusted\n"), "{out}");
    let numbers = |line: &str| Vec::from_iter(line.split(',').map(|it| it.parse::<f64>().unwrap()));
    let lines = Vec::from_iter(out.lines().skip(1).map(numbers));
    let mean = |column: usize| lines.iter().map(|line| line[6] * line[column]).sum::<f64>();
    assert!((mean(7) - lines[0][0]).abs() < 1e-9 && (mean(5) - lines[0][0]).abs() > 0.01, "{out}");
}

#[test]
fn only_a_tuned_regression_has_intervals() {
    let rows = (0..80).map(|x| format!("{}.5,{}.25\n", x * 37 % 80, x * 37 % 80 + x % 7));
    let data = format!("x,y\n{}", String::from_iter(rows));
    let folder = Folder::with(&[("data", &data), ("new", "x,tag\n40,a\n,b\n400,c\n")]);
    let tune = "tune data --scale minmax --holdout 0.25 --out tuned";
    assert!(folder.output(tune).contains("The 90% intervals hold "));
    assert_eq!(folder.json(tune)["test"]["interval"]["level"], 0.9);

    let output = folder.output("predict tuned new --interval 0.9");
    let lines = Vec::from_iter(output.lines());
    assert_eq!((lines[0], lines[2]), ("prediction,lower,upper", ",,"));
    let [near, far] = [lines[1], lines[3]]
        .map(|line| Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().unwrap())));
    assert!(near[1] < 43.0 && 43.0 < near[2], "{near:?}");
    assert!(far[2] - far[1] > 5.0 * (near[2] - near[1]), "{far:?}");
    let explained = folder.output("predict tuned new --interval 0.9 --explain");
    assert!(explained.lines().nth(1).unwrap().starts_with(lines[1]));

    folder.refuses("predict tuned new --interval 90", 2, "between 0 and 1, such as 0.9, not 90");
    folder.output("fit data --out plain");
    folder.refuses("predict plain new --interval 0.9", 1, "make it with knn tune --out");
}

#[test]
fn a_tuned_classifier_rules_out_no_class_and_a_fitted_one_keeps_its_vote() {
    let rows = (0..40).map(|x| format!("{x}.5,{}\n", if x < 15 { "low" } else { "high" }));
    let data = format!("x,kind\n{}", String::from_iter(rows));
    let folder = Folder::with(&[("data", &data), ("new", "x\n1\n")]);
    folder.output("fit data --k 3 --out plain");
    assert!(folder.output("predict plain new --proba").ends_with("\nlow,0.0,1.0\n"));

    folder.output("tune data --k 3 --scale minmax --out tuned --plot curves.svg");
    let output = folder.output("predict tuned new --proba");
    let high: f64 = output.lines().nth(1).unwrap().split(',').nth(1).unwrap().parse().unwrap();
    assert!(0.0 < high && high < 0.1, "{output}");
    assert!(folder.read("curves.svg").contains("probability of low"));
    folder.refuses("predict tuned new --interval 0.9", 1, "predicts classes");
}
