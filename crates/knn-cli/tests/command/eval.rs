use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::Folder;

#[track_caller]
fn scores(folder: &Folder, arguments: &str) -> Value {
    folder.json(&format!("eval {arguments}"))
}

#[test]
fn classification_prints_its_errors_confusion_and_baseline() {
    let result = scores(&Folder::clusters(), "data --k 1 --folds loo");
    let confusion = json!([
        { "true": "a", "predicted": "a", "rows": 3 },
        { "true": "a", "predicted": "b", "rows": 1 },
        { "true": "b", "predicted": "b", "rows": 3 },
    ]);
    assert_eq!(
        ["label", "task", "rows", "errors", "accuracy", "confusion"].map(|key| &result[key]),
        [&json!("kind"), &json!("classify"), &json!(7), &json!(1), &json!(6.0 / 7.0), &confusion]
    );
    assert_eq!(result["baseline"]["accuracy"], 4.0 / 7.0);
    assert_eq!(result["classes"][1]["precision"], 0.75);

    let (text, notes) = Folder::clusters().run("eval data --k 1 --folds loo", 0);
    assert!(text.starts_with("kind, tested by leave-one-out\nSplit row by row.\nk = 1"), "{text}");
    for line in ["Error rate\t14.29%", "accuracy\t85.71%\t57.14%", "a\t3\t1\t75.00%\t100.00%"] {
        assert!(text.contains(line), "{text}");
    }
    let expected =
        "data (commas): 7 rows\n  label: \"kind\"; task: classify, 2 classes\n  numbers: \"x\"\n";
    assert_eq!(notes, expected);
}

#[test]
fn regression_prints_rmse_mae_and_r2() {
    let folder =
        Folder::with(&[("train", "y;x\n0.5;0\n10.5;10\n"), ("test", "x;y\n1;1.5\n8;3.5\n")]);
    let result = scores(&folder, "train --test test --label y --k 1");
    // The errors are 1 and 7, and the true values' variance is 1.
    assert_eq!(["rmse", "mae", "r2"].map(|key| result[key].as_f64().unwrap()), [5.0, 4.0, -24.0]);
    assert!(
        folder.output("eval train --test test --label y --k 1").contains("mae\t4.0000\t3.0000")
    );
}

#[test]
fn rows_with_no_answer_are_counted_and_not_scored() {
    let result = scores(&Folder::clusters(), "data --radius 1 --scale none --folds loo");
    assert_eq!(["rows", "unanswered", "errors"].map(|key| &result[key]), [7, 1, 0]);
}

#[test]
fn a_group_stays_on_one_side_and_is_no_feature() {
    // Each row's twin gives its label away, and the next pair has the other label.
    let pairs: String = (0..20).map(|i| format!("{i},p{i},c{}\n", i % 2).repeat(2)).collect();
    let folder = Folder::with(&[("data", &format!("x,patient,kind\n{pairs}"))]);
    assert_eq!(scores(&folder, "data --k 1 --folds loo --ignore patient")["errors"], 0);
    assert_eq!(scores(&folder, "data --k 1 --folds loo --group patient")["errors"], 40);
}

#[test]
fn time_order_trains_on_earlier_rows_and_predictions_can_be_kept() {
    let folder = Folder::with(&[("data", "0,0.5\n5,\n1,1.5\n2,2.5\n")]);
    folder.output("eval data --k 1 --folds 2 --time-ordered --predictions out");
    assert_eq!(folder.read("out"), "row,label,prediction\n2,1.5,0.5\n3,2.5,1.5\n");
}

#[test]
fn repeats_give_a_score_for_every_fold() {
    let result = scores(&Folder::penguins(), "penguins --folds 3 --repeats 2 --score f1:Gentoo");
    assert_eq!((&result["rows"], &result["folds"]["each"]), (&json!(684), &json!(vec![1.0; 6])));
}

#[test]
fn exact_matches_alone_count_under_distance_weights() {
    let folder = Folder::with(&[("train", "0,10\n0,20\n1,90\n"), ("test", "0,15\n")]);
    let run = |weights| {
        scores(&folder, &format!("train --test test --task regress --k 3 --weights {weights}"))
    };
    assert_eq!((&run("distance")["mae"], &run("uniform")["mae"]), (&json!(0.0), &json!(25.0)));
    assert_eq!(run("uniform")["r2"], Value::Null);
}

#[test]
fn a_tie_goes_to_the_nearest_or_to_the_lowest_by_value() {
    for (near, low) in [("yak", "ant"), ("10", "9")] {
        let (train, test) = (format!("1,{near}\n9,{low}\n"), format!("0,{near}\n"));
        let folder = Folder::with(&[("train", &train), ("test", &test)]);
        assert_eq!(scores(&folder, "train --test test --k 2")["errors"], 0);
        assert_eq!(scores(&folder, "train --test test --k 2 --ties lowest")["errors"], 1);
    }
}

#[test]
fn scale_and_metric_decide_which_row_is_nearest() {
    let folder = Folder::with(&[
        ("units", "0,0,a\n1,100,b\n"),
        ("query", "0,60,a\n"),
        ("corners", "4,64,a\n0,65,b\n"),
    ]);
    let errors =
        |options| scores(&folder, &format!("{options} --test query --k 1"))["errors"].take();
    assert_eq!(["units", "units --scale standard", "units --scale none"].map(errors), [0, 0, 1]);
    assert_eq!(
        ["corners --scale none", "corners --scale none --metric chebyshev"].map(errors),
        [1, 0]
    );
}

#[test]
fn folds_test_every_row_and_a_holdout_tests_its_share() {
    let text: String = (0..40).map(|i| format!("{i},{}\n", i * i)).collect();
    let folder = Folder::with(&[("data", &text)]);
    assert_eq!(scores(&folder, "data")["rows"], 40);
    // Rows 38 and 39 are held out, and row 37 is the nearest to both.
    let last = scores(&folder, "data --k 1 --holdout 0.05 --no-shuffle");
    assert_eq!((&last["rows"], &last["mae"]), (&json!(2), &json!((75.0 + 152.0) / 2.0)));
    assert_eq!(scores(&folder, "data --seed 1"), scores(&folder, "data --seed 1 --threads 1"));
    assert_ne!(scores(&folder, "data --seed 1"), scores(&folder, "data --seed 2"));
}

#[test]
fn arrays_take_their_labels_from_other_files() {
    let folder = Folder::with(&[("test", "0.5\n9\n"), ("test-labels", "digit\n3\n3.0\n")]);
    folder.write_npy("x.npy", "<f4", "(2, 1)", &[0.0, 10.0].map(f32::to_le_bytes));
    folder.write_npy("y.npy", "<i4", "(2,)", &[3, 8].map(i32::to_le_bytes));
    let result =
        scores(&folder, "x.npy --labels y.npy --test test --test-labels test-labels --k 1");
    assert_eq!((&result["rows"], &result["errors"]), (&json!(2), &json!(1)));
    folder.refuses("eval x.npy --labels y.npy --test test", 2, "needs --test-labels");
}

#[test]
fn very_many_classes_list_mistakes_in_place_of_a_matrix() {
    let text: String = (0..1000).map(|i| format!("{i},c{i}\n")).collect();
    let (text, notes) = Folder::with(&[("data", &text)]).run("eval data --k 1", 0);
    assert!(text.contains("The commonest mistakes") && text.lines().count() < 40, "{text}");
    assert!(notes.contains("and 999 more classes have only one row"), "{notes}");
}

#[test]
fn a_stray_class_is_pointed_out_and_cannot_act_on_the_terminal() {
    let folder = Folder::with(&[("data", "x,\x07kind\n1,a\n2,a\n3,\x1b[31ma\n")]);
    let (text, notes) = folder.run("eval data --k 1 --folds loo", 0);
    assert!(notes.contains(r#"data, line 4: no other row has the class "\u{1b}[31ma""#), "{notes}");
    assert!(!(text + &notes).contains(['\x1b', '\x07']));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let folder = Folder::clusters();
    folder.write("word", "x,y\n1,0.5\n2,#REF!\n3,1.5\n");
    folder.write("far", "x,kind\n1,a\n1e300,b\n");
    folder.write("unclear", "x,2024\n1,2\n3,4\n");
    for (arguments, message) in [
        ("absent", "error: absent: "),
        (
            "data --label colour",
            "data: there is no column \"colour\"; the file has \"x\", \"kind\"",
        ),
        ("data --task regress", "data, line 2, column 2 (\"kind\"): \"a\" is not a number"),
        ("data --score rmse", "the score rmse does not suit the task classify"),
        ("word", "word, line 3, column 2 (\"y\"): \"#REF!\" is not a number"),
        ("unclear", "--header or --no-header"),
        ("data --folds 2 --k 4", "the smallest training fold has 3 rows"),
        ("data --test data --k 8", "k = 8 needs at least 8 training rows"),
        ("data --test far", "far, line 3, column 1 (\"x\"): 1e300"),
        ("far --folds loo --k 1 --scale none", "far, line 3, column 1 (\"x\"): 1e300"),
    ] {
        folder.refuses(&format!("eval {arguments}"), 1, message);
    }
    assert_eq!(scores(&folder, "unclear --header --folds loo --k 1")["rows"], 2);
}

#[test]
fn average_precision_is_of_the_rarer_class_unless_the_score_names_one() {
    // The three "b"s and the stray "a" are all called "b".
    let (folder, run) = (Folder::clusters(), "data --k 1 --folds loo");
    let result = scores(&folder, run);
    assert_eq!(
        (&result["positive_class"], &result["average-precision"]),
        (&json!("b"), &json!(0.75))
    );
    let text = folder.output(&format!("eval {run}"));
    assert!(text.contains("average-precision\t0.7500\t0.4286"), "{text}");
    assert!(text.contains("the positive class is \"b\""), "{text}");

    let result = scores(&folder, &format!("{run} --score average-precision:a"));
    assert_eq!(result["positive_class"], "a");
    for key in ["average-precision", "average-precision:a"] {
        assert_eq!(result[key], (3.0 + 4.0 / 7.0) / 4.0);
    }
    folder.refuses("eval data --score average-precision:c", 1, "\"c\"");
    assert_eq!(scores(&Folder::penguins(), "penguins")["positive_class"], Value::Null);
}

#[test]
fn predictions_end_with_the_probability_of_each_class() {
    let folder = Folder::clusters();
    folder.write("test", "x,kind\n3,a\n50,b\n");
    folder.output("eval data --test test --radius 7 --scale none --predictions out");
    let expected = "row,label,prediction,probability_a,probability_b\n0,a,a,0.75,0.25\n1,b,,,\n";
    assert_eq!(folder.read("out"), expected);
}

#[test]
fn among_many_classes_only_the_true_and_the_predicted_have_a_probability() {
    let train: String = (0..303).map(|i| format!("{i},c{}\n", i / 3)).collect();
    let folder = Folder::with(&[("train", &train), ("test", "1.5,c1\n1.5,c9\n-9,c0\n")]);
    folder.output("eval train --test test --radius 2 --scale none --predictions out");
    let expected = "row,label,prediction,label_probability,prediction_probability\n\
                    0,c1,c0,0.25,0.75\n1,c9,c0,0.0,0.75\n2,c0,,,\n";
    assert_eq!(folder.read("out"), expected);
}

/// The report in a terminal on rows of these classes. Each class is tested `right` times on its own
/// row, and `wrong` times on each other class's.
fn in_terminal(names: &[String], right: usize, wrong: usize) -> String {
    let line = |at: usize, name: &str| format!("{at},{name}\n");
    let (mut train, mut test) = (String::from("x,kind\n"), String::from("x,kind\n"));
    for (class, name) in names.iter().enumerate() {
        train += &line(class, name);
        for at in 0..names.len() {
            test += &line(at, name).repeat(if at == class { right } else { wrong });
        }
    }
    let folder = Folder::with(&[("train", &train), ("test", &test)]);
    let output = folder.command("eval train --test test --k 1").env("KNN_TERMINAL", "1").output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
fn a_matrix_fits_a_terminal_and_keeps_every_count_and_name() {
    let letters = Vec::from_iter(('A'..='Z').map(String::from));
    let named = |count, stem: &str| Vec::from_iter((0..count).map(|i| format!("{stem}{i}z")));
    for (names, wrong) in [
        (letters, 7),
        (named(30, "class"), 11),
        (named(3, "a class with a long name "), 7),
        (named(3, &"長".repeat(50)), 7),
    ] {
        let text = in_terminal(&names, 123, wrong);
        let (_, matrix) = text.split_once("counts the same.").unwrap();
        let (matrix, _) = matrix.split_once("of the tested rows").unwrap();
        assert!(matrix.lines().all(|line| line.width() <= 80), "{text}");
        let times = |word: &str| matrix.split_whitespace().filter(|&cell| cell == word).count();
        // A class's number heads a column, and a line in each of two blocks and in the scores.
        let as_number = if names.len() == 30 { 4 } else { 0 };
        let mistakes = names.len() * (names.len() - 1);
        assert_eq!(times(&wrong.to_string()), mistakes + as_number, "{text}");
        assert!(times("123") >= names.len(), "{text}");
        assert_eq!(matrix.matches('長').count(), names.concat().matches('長').count());
        assert!(names.iter().all(|name| name.contains('長') || matrix.contains(name)), "{text}");
    }
}

#[test]
fn the_report_ends_by_pointing_to_tune() {
    let text = Folder::clusters().output("eval data --k 1 --folds loo");
    assert!(text.lines().last().unwrap().contains("knn tune"), "{text}");
}

#[test]
fn squared_euclidean_distance_is_scaled_as_euclidean_distance_is() {
    let errors = |metric| {
        Folder::penguins().json(&format!("eval penguins --metric {metric}"))["errors"].clone()
    };
    assert_eq!(errors("squared-euclidean"), errors("euclidean"));
}
