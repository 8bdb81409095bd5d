use crate::Folder;

#[test]
fn each_result_is_what_eval_gives_for_its_setting() {
    let folder = Folder::penguins();
    let lists = "--k 1,4..5 --weights uniform,gaussian --scale none,robust --folds 3";
    let tuning = folder.json(&format!("tune penguins {lists}"));
    let results = tuning["results"].as_array().unwrap();
    assert_eq!(results.len(), 12);
    for entry in results {
        let [metric, weights, scale] =
            ["metric", "weights", "scale"].map(|key| entry[key].as_str().unwrap());
        let setting =
            format!("--k {} --metric {metric} --weights {weights} --scale {scale}", entry["k"]);
        let alone = folder.json(&format!("eval penguins {setting} --folds 3"));
        assert_eq!(entry["score"], alone["folds"]["mean"]);
        assert!(entry["score"].as_f64() <= tuning["best"]["score"].as_f64());
    }
}

#[test]
fn the_default_ks_stop_at_the_smallest_fold_and_the_best_is_called_optimistic() {
    let folder = Folder::clusters();
    assert_eq!(folder.json("tune data --folds loo")["results"].as_array().unwrap().len(), 6);
    let text = folder.output("tune data --folds loo");
    assert!(text.contains("optimistic") && text.contains("baseline"), "{text}");
    assert!(!text.contains('│'), "a pipe gets no chart: {text}");
    folder.refuses("tune data --folds loo --k 7", 1, "the smallest training fold has 6 rows");
}

#[test]
fn a_holdout_or_a_test_file_gives_an_honest_score() {
    let folder = Folder::penguins();
    assert_eq!(folder.json("tune penguins --k 1,5 --holdout 0.5")["test"]["rows"], 171);
    assert_eq!(folder.json("tune penguins --k 1 --test penguins")["test"]["errors"], 0);
}

#[test]
fn the_saved_model_is_the_best_setting_fitted_on_all_rows() {
    let folder = Folder::penguins();
    let k = &folder.json("tune penguins --k 3,40 --holdout 0.3 --out tuned")["best"]["k"];
    folder.output(&format!("fit penguins --k {k} --out fitted"));
    let predict = |model| folder.output(&format!("predict {model} penguins --proba"));
    assert_eq!(predict("tuned"), predict("fitted"));
}
