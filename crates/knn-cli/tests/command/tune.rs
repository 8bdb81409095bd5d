use crate::Folder;
use crate::splits::noise;

/// Customers who leave if they call often, whatever their other five columns say.
fn customers() -> Folder {
    let row = |row: usize| {
        let [calls, others @ ..] =
            [0, 1, 2, 3, 4, 5].map(|at| (noise(6 * row + at) * 1000.0).floor());
        let others = others.map(|value| value.to_string()).join(",");
        format!("c{row},{calls},{others},{}\n", if calls >= 750.0 { "yes" } else { "no" })
    };
    let rows = String::from_iter((0..200).map(row));
    Folder::with(&[("data", &format!("customer_id,calls,a,b,c,d,e,left\n{rows}"))])
}

#[test]
fn tune_learns_which_columns_matter_and_says_so() {
    let folder = customers();
    let tuning = folder.json("tune data --folds 3");
    assert_eq!(
        (&tuning["best"]["scale"], &tuning["columns"][0]["column"]),
        (&"learned".into(), &"calls".into())
    );
    let text = folder.output("tune data --folds 3");
    assert!(text.contains("learned distance:\ncalls ") && text.lines().count() < 20, "{text}");
}

#[test]
fn what_is_learned_is_the_same_on_any_number_of_threads() {
    let folder = customers();
    let [one, three] = [1, 3].map(|threads| {
        folder.output(&format!("fit data --scale learned --threads {threads} --out model"));
        std::fs::read(folder.0.path().join("model")).unwrap()
    });
    assert!(one == three);
}

#[test]
fn a_threshold_is_chosen_for_f1_and_saved() {
    let folder = customers();
    let tuning = folder.json("tune data --k 45 --scale minmax --score f1:yes --out tuned");
    let threshold = tuning["best"]["threshold"].as_str().unwrap();
    assert!(threshold.starts_with("yes=0."), "{threshold}");
    let share: f64 = threshold[4..].parse().unwrap();
    // The threshold applies to the vote, whose shares a model from `fit` gives.
    let setting = ["metric", "weights"].map(|key| format!("--{key} {}", tuning["best"][key]));
    folder.output(&format!("fit data --k 45 {} --out plain", setting.join(" ").replace('"', "")));
    let [answers, votes] =
        ["tuned", "plain"].map(|model| folder.output(&format!("predict {model} data --proba")));
    assert_eq!(answers.lines().count(), votes.lines().count());
    for (answer, vote) in answers.lines().zip(votes.lines()).skip(1) {
        let yes: f64 = vote.rsplit(',').next().unwrap().parse().unwrap();
        assert_eq!(answer.starts_with("yes"), yes >= share - 1e-12, "{answer} from {vote}");
    }
    folder.refuses("eval data --threshold 2", 2, "from 0 to 1");
}

#[test]
fn in_a_terminal_an_explanation_shows_the_neighbors_as_they_were_given() {
    let data = "name_id,age,port,y\nAnn,10,Cobh,a\nBo,,Dover,b\nCy,90,Dover,b\n";
    let folder = Folder::with(&[("data", data), ("new", "age,port\n55,Dover\n")]);
    folder.output("fit data --k 1 --out model");
    let output = folder.command("predict model new --explain").env("KNN_TERMINAL", "1").output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let lines =
        Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    let expected = [
        "Query 0: b, with 100.00% of the vote",
        "name_id y share distance port age near in",
        "the query Dover 55",
        "Bo b 100.00% 0.062500 Dover missing port, age",
    ];
    assert_eq!(lines[..4], expected);
}

#[test]
fn each_result_is_what_eval_gives_for_its_setting() {
    let folder = Folder::penguins();
    let lists = "--k 1,4..5 --weights uniform,gaussian --scale none,robust --folds 3";
    let tuning = folder.json(&format!("tune penguins {lists}"));
    let results = tuning["results"].as_array().unwrap();
    assert!(results.contains(&tuning["best"]) && tuning["best"]["scale"] == "robust");
    assert_eq!(results.len(), 24, "under both metrics that are tried by default");
    for entry in results {
        let [metric, weights, scale] =
            ["metric", "weights", "scale"].map(|key| entry[key].as_str().unwrap());
        let setting =
            format!("--k {} --metric {metric} --weights {weights} --scale {scale}", entry["k"]);
        let alone = folder.json(&format!("eval penguins {setting} --folds 3"));
        assert_eq!(entry["score"], alone["folds"]["mean"]);
    }
}

#[test]
fn the_default_ks_stop_at_the_smallest_fold_and_the_best_is_called_optimistic() {
    let folder = Folder::clusters();
    let tuning =
        folder.json("tune data --folds loo --metric euclidean --scale none --weights uniform");
    let ks = tuning["results"].as_array().unwrap().iter().map(|entry| entry["k"].as_u64().unwrap());
    assert!(ks.eq(1..=5));
    let text = folder.output("tune data --folds loo");
    assert!(text.contains("optimistic") && text.contains("baseline"), "{text}");
    assert!(!text.contains('│'), "a pipe gets no chart: {text}");
    folder.refuses("tune data --folds loo --k 7", 1, "the smallest training fold has 6 rows");
}

#[test]
fn a_holdout_or_a_test_file_gives_an_honest_score() {
    let folder = Folder::penguins();
    assert_eq!(
        folder.json("tune penguins --k 1,5 --scale minmax --holdout 0.5")["test"]["rows"],
        171
    );
    assert_eq!(
        folder.json("tune penguins --k 1 --scale minmax --test penguins")["test"]["errors"],
        0
    );
}

#[test]
fn the_saved_model_is_the_best_setting_fitted_on_all_rows() {
    let folder = Folder::penguins();
    let best = &folder.json("tune penguins --k 3,40 --folds 2 --holdout 0.3 --out tuned")["best"];
    let setting = ["k", "metric", "weights", "scale"].map(|key| format!("--{key} {}", best[key]));
    folder.output(&format!("fit penguins {} --out fitted", setting.join(" ").replace('"', "")));
    // Only the probabilities differ, so the explanations have the same neighbours and shares.
    let predict = |model| folder.output(&format!("predict {model} penguins --explain"));
    assert_eq!(predict("tuned"), predict("fitted"));
}
