//! Scores that are honest without being asked. The labels here are noise, so the truth is 50%.

use crate::Folder;

/// A number from 0 to 1 that looks random.
pub fn noise(seed: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(seed as u64 + 1))) >> 44) as f64 / f64::from(1 << 20)
}

fn coin(seed: usize) -> char {
    if noise(seed + 1_000_000) < 0.5 { 'p' } else { 'q' }
}

fn file(header: &str, rows: impl Iterator<Item = usize>, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}\n", Vec::from_iter(rows.map(row)).join("\n"))
}

fn case(number: usize) -> String {
    format!("{:.6},{:.6},{}", noise(2 * number), noise(2 * number + 1), coin(number))
}

#[track_caller]
fn accuracy(folder: &Folder, arguments: &str) -> f64 {
    folder.json(&format!("eval {arguments} --k 1"))["accuracy"].as_f64().unwrap()
}

#[test]
fn copies_stay_on_one_side_unless_the_split_is_row_by_row() {
    let folder = Folder::with(&[("data", &file("a,b,y", 0..600, |row| case(row % 300)))]);
    assert!(accuracy(&folder, "data") < 0.6 && accuracy(&folder, "data --holdout 0.3") < 0.65);
    assert!(
        folder.output("eval data").contains("\n300 rows are copies of others, and stay on one")
    );
    assert_eq!(folder.json("tune data --k 1 --scale minmax --holdout 0.3")["test"]["copies"], 0);

    assert!(accuracy(&folder, "data --no-group") > 0.9);
    let text = folder.output("eval data --no-group");
    assert!(
        text.contains("Split row by row.") && text.contains("Without them, accuracy"),
        "{text}"
    );
}

#[test]
fn a_test_files_copies_of_training_rows_are_counted_and_set_aside() {
    let [train, test, new] = [0..300, 263..400, 300..400].map(|rows| file("a,b,y", rows, case));
    let folder = Folder::with(&[("train", &train), ("test", &test), ("new", &new)]);
    let result = folder.json("eval train --test test --k 1");
    assert_eq!(result["copies"], 37);
    assert_eq!(result["without_copies"]["accuracy"], accuracy(&folder, "train --test new"));
    assert!(folder.output("eval train --test test").contains("37 of the tested rows"));
}

#[test]
fn the_visits_of_one_patient_stay_together() {
    let visit = |row: usize| {
        format!("{},{:.6},{}", row % 200, noise(row % 200) + noise(row) / 1e4, case(row % 200))
    };
    let folder = Folder::with(&[("data", &file("patient_id,weight,a,b,y", 0..1000, visit))]);
    assert!(accuracy(&folder, "data") < 0.62 && accuracy(&folder, "data --no-group") > 0.95);
    assert!(
        folder.output("eval data").contains("Rows with the same \"patient_id\" stay on one side")
    );
}

#[test]
fn a_drifting_series_is_also_tested_in_the_order_of_its_dates() {
    let day = |day: usize| {
        let date = format!("{}-{:02}-{:02}", 2000 + day / 240, day / 20 % 12 + 1, day % 20 + 1);
        format!("{date},{:.4},{}", day as f64 + noise(day), coin(day / 8))
    };
    let [ordered, shuffled] =
        [1, 397].map(|step| file("day,a,y", (0..960).map(|row| row * step % 960), day));
    let folder = Folder::with(&[("ordered", &ordered), ("shuffled", &shuffled)]);
    let in_time = accuracy(&folder, "ordered --time-ordered");
    assert!(in_time < 0.65 && accuracy(&folder, "shuffled") > 0.85);
    for arguments in
        ["shuffled --time-ordered", "shuffled --time-ordered day", "--time-ordered shuffled"]
    {
        assert_eq!(accuracy(&folder, arguments), in_time, "{arguments}");
    }
    assert_eq!(folder.json("eval shuffled --k 1")["time_ordered"]["accuracy"], in_time);
    assert!(
        folder
            .output("tune shuffled --k 1,3 --scale minmax")
            .contains("With --time-ordered, accuracy is")
    );
    // The first stretch has 90 rows before it, and so none beyond the gap.
    assert_eq!(folder.json("eval shuffled --time-ordered --gap 90")["rows"], 9 * 87);
}

#[test]
fn a_model_that_only_answers_the_commonest_class_says_so() {
    let row = |row: usize| {
        format!("{:.6},{}", noise(row), if row.is_multiple_of(20) { "yes" } else { "no" })
    };
    let folder = Folder::with(&[("data", &file("a,y", 0..400, row))]);
    for command in ["eval", "tune"] {
        let text =
            folder.output(&format!("{command} data --k 31 --scale minmax --weights uniform"));
        for part in ["no better than the baseline", "never predicts \"yes\"", "--class-weights"] {
            assert!(text.contains(part), "{text}");
        }
    }
}

/// Twenty alike visits for each of some people, whose classes are noise.
fn visits(header: &str, people: usize, ids: impl Fn(usize, usize) -> String) -> Folder {
    let visit = |row: usize| {
        let person = row % people;
        format!("{},{:.6},{}", ids(row, person), noise(person) + noise(row) / 1e4, case(person))
    };
    Folder::with(&[("data", &file(&format!("{header},weight,a,b,y"), 0..20 * people, visit))])
}

#[test]
fn a_few_individuals_are_no_feature_and_still_stay_together() {
    for (name, people) in [("subject#", 18), ("user_id", 8), ("id", 8)] {
        let folder = visits(name, people, |_, person| (101 + person).to_string());
        let (report, notes) = folder.run("eval data --k 1", 0);
        assert!(notes.contains(&format!("left out: \"{name}\"")), "{notes}");
        assert!(report.contains(&format!("{}-fold", people.min(10))), "{report}");
        assert!(report.contains(&format!("with the same \"{name}\"")), "{report}");
        assert!(accuracy(&folder, "data") < 0.8 && accuracy(&folder, "data --no-group") > 0.99);
        folder.output("tune data --k 1 --scale minmax --holdout 0.3");
        let each = folder.json("eval data --k 1 --folds loo");
        assert!(each["grouped"]["accuracy"].as_f64().unwrap() < 0.8, "{each}");
    }
}

#[test]
fn among_several_identifiers_the_rows_that_are_most_alike_stay_together() {
    let rule = |folder: Folder| folder.json("eval data --k 1")["split"].to_string();
    let device = |row: usize| 500 + (30.0 * noise(row + 7777)) as usize;
    assert!(
        rule(visits("device_id,patient_id", 60, |row, person| format!("{},{person}", device(row))))
            .contains("patient_id")
    );
    assert!(
        rule(visits("user_id,movie_id", 60, |row, person| format!("{},{person}", device(row))))
            .contains("movie_id")
    );
    assert!(
        rule(visits("session_id,user_id", 60, |row, person| format!("{},{person}", row % 240)))
            .contains("user_id")
    );
}

#[test]
fn a_few_shops_stay_a_category_and_get_a_grouped_score_too() {
    let folder = visits("store_id", 18, |_, shop| shop.to_string());
    let report = folder.json("eval data --k 1");
    assert!(report["accuracy"] == 1.0 && report["grouped"]["column"] == "store_id", "{report}");
    assert!(report["grouped"]["accuracy"].as_f64().unwrap() < 0.8, "{report}");
    for command in ["eval data", "tune data --k 1 --scale minmax"] {
        let text = folder.output(command);
        assert!(
            text.contains("Grouped by it") && !text.contains("no copies or identifiers"),
            "{text}"
        );
    }
}

#[test]
fn tune_counts_the_copies_that_eval_does() {
    let folder = Folder::with(&[("data", &file("a,b,y", 0..600, |row| case(row % 300)))]);
    let options = "data --no-group --k 1 --scale minmax --metric euclidean --weights uniform";
    let [eval, tune] = ["eval", "tune"].map(|command| folder.json(&format!("{command} {options}")));
    assert!(eval["copies"].as_u64().unwrap() > 500);
    assert_eq!(
        (&tune["copies"], &tune["without_copies"]),
        (&eval["copies"], &eval["without_copies"])
    );
    assert!(folder.output(&format!("tune {options}")).contains("Without them, accuracy"));
}
