use knn_index::IndexKind;
use serde_json::Value;

use crate::Folder;

fn folder() -> Folder {
    let rows: Vec<_> = (0..300).map(|i| format!("{},{}\n", i * 37 % 89, i * i % 53)).collect();
    Folder::with(&[("data.csv", &rows.concat()), ("queries.csv", "1,2\n95,4\n")])
}

#[test]
fn every_index_is_measured_and_matches_the_scan() {
    let report: Value = folder().output("compare data.csv --json").parse().unwrap();
    assert_eq!((report["rows"].as_u64(), report["queries"].as_u64()), (Some(270), Some(30)));
    let indexes = report["indexes"].as_array().unwrap();
    assert_eq!(indexes.len(), IndexKind::ALL.len());
    assert!(indexes.iter().all(|index| index["matches_scan"] == true));
    let distances = |name: &str| {
        indexes.iter().find(|index| index["index"] == name).unwrap()["distances"].as_f64().unwrap()
    };
    assert!(distances("linear") == 270.0 && distances("classic-kd-tree") < 50.0);
}

#[test]
fn an_index_that_cannot_serve_the_metric_is_left_out_with_a_note() {
    let (out, err) = folder().run("compare data.csv queries.csv --metric bray-curtis --csv", 0);
    let lines: Vec<_> = out.lines().collect();
    let of_0_1 = "index,build_ms,query_us,memory_bytes,distances,nodes,discarded,matches_scan,";
    assert!(lines[0].starts_with(&format!("{of_0_1}other_calls,calls,codes,build_calls,")));
    assert!(lines[1].starts_with("auto: quantized,"));
    assert!(lines[2].contains(",4800,300.0,0.0,0.0,true,0.0,300.0,0.0,0,"), "{out}");
    assert!(lines.len() == 4 && err.contains("the vp-tree index cannot serve"), "{out}{err}");
}

#[test]
fn one_index_makes_a_table_of_one_row() {
    let out = folder().output("compare data.csv --index ball-tree --radius 4");
    assert!(out.starts_with("Index\tBuild, ms\t") && out.contains("\tyes\t"), "{out}");
    assert!(out.lines().count() == 2 && out.contains("\nball-tree\t"));
}

#[test]
fn a_sweep_has_every_combination_and_records_its_conditions() {
    let sweep = "compare data.csv --rows 50,200 --dimensions 1,2 --k 1,4 --leaf-size 3 --seed 9";
    let out = folder().output(&format!("{sweep} --index cover-tree --runs 2 --threads 1 --json"));
    let report: Value = out.parse().unwrap();
    let rows = report["indexes"].as_array().unwrap();
    let column = |name: &str| Vec::from_iter(rows.iter().map(|row| row[name].as_f64().unwrap()));
    assert_eq!(column("rows"), [50.0, 50.0, 50.0, 50.0, 200.0, 200.0, 200.0, 200.0]);
    assert_eq!(column("dimension"), [1.0, 1.0, 2.0, 2.0].repeat(2));
    assert_eq!(column("k"), [1.0, 4.0].repeat(4));
    for (name, value) in [("leaf_size", 3.0), ("seed", 9.0), ("threads", 1.0), ("query_runs", 2.0)]
    {
        assert_eq!(column(name), [value; 8], "{name}");
    }
    assert!(column("calls")[4] < 40.0 && column("intrinsic_dimension")[6] > 1.5);
    assert!(rows[0]["processor"].is_string() && rows[0]["instruction_set"].is_string());
    assert!(report["rows"].is_null());
}

#[test]
fn a_plot_has_a_row_of_panels_for_each_shape() {
    let folder = Folder::with(&[]);
    let sweep = "compare --synthetic uniform,surface --rows 40 --dimensions 2,5 --runs 1";
    let out = folder.output(&format!("{sweep} --plot sweep.svg"));
    assert!(out.contains("\n\nsurface, 40 rows, 1000 queries, 5 columns, about "), "{out}");
    let svg = folder.read("sweep.svg");
    assert_eq!(
        [">surface<", ">dimension<", ">cover-tree<"].map(|it| svg.matches(it).count()),
        [3, 6, 1]
    );
    assert!(svg.contains(">40 rows, k = 5, euclidean, f32<") && svg.contains("seed 0"));
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
}

#[test]
fn a_sweep_that_cannot_be_run_is_refused() {
    for (arguments, status, message) in [
        ("", 2, "required"),
        ("data.csv --synthetic uniform", 2, "cannot be used with"),
        ("--synthetic unifrom", 2, "did you mean uniform?"),
        ("data.csv --plot a.svg", 2, "exactly one of"),
        ("data.csv --plot a.svg --k 1,2 --rows 5,9", 2, "exactly one of"),
        ("data.csv --k 1..200 --rows 1..200", 2, "at most 10000 settings"),
        ("data.csv --index kd-tree --leaf-size 4", 2, "kd-tree index takes no --leaf-size"),
        ("data.csv --leaf-size 2,4 --metric bray-curtis --plot a.svg", 1, "takes a leaf size"),
        ("data.csv --rows 5,271", 1, "only 270 rows"),
        ("data.csv --dimensions 3", 1, "only 2 columns"),
        ("--synthetic uniform --rows 10,9999999999", 1, "at most 2^30 values"),
    ] {
        folder().refuses(&format!("compare {arguments}"), status, message);
    }
}

#[test]
fn a_refused_query_is_traced_to_its_own_file() {
    folder().refuses("compare data.csv queries.csv --metric haversine", 1, "queries.csv, line 2");
}

#[test]
fn only_an_index_that_takes_a_leaf_size_is_labelled_with_one() {
    let folder = folder();
    let out = folder.output("compare data.csv --leaf-size 2,8 --runs 1 --plot leaves.svg");
    let tables = out.split("\n\n").map(|table| {
        let size = table.lines().next().unwrap().split_once("leaves of ").map(|parts| parts.1);
        (size, table.contains("\nkd-tree\t"), table.contains("\nball-tree\t"))
    });
    let expected = [(None, true, false), (Some("2"), false, true), (Some("8"), false, true)];
    assert_eq!(Vec::from_iter(tables), expected, "{out}");
    let svg = folder.read("leaves.svg");
    assert!(svg.contains(">ball-tree<") && !svg.contains(">kd-tree<"));
}

#[test]
fn an_unknown_instruction_set_stops_building_and_loading() {
    let folder = folder();
    folder.output("index data.csv --out data.knn");
    for arguments in
        ["compare data.csv", "search data.csv --k 1", "search data.knn queries.csv --k 1"]
    {
        let output = folder.command(arguments).env("KNN_SIMD", "avx3").output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}: {error}");
        assert!(error.contains(r#"KNN_SIMD must be avx512, avx2 or baseline, not "avx3""#));
        assert!(!error.contains("not valid"), "{error}");
    }
}

#[test]
fn a_saved_sweep_of_some_indexes_gives_the_same_plot() {
    let sweep = "compare data.csv --index auto,vp-tree --k 1,3 --runs 2 --csv --plot first.svg";
    let first = folder();
    let csv = first.output(sweep);
    assert_eq!(csv.lines().count(), 5);
    let own = csv.replace("\nvp-tree,", "\n'=mine,");
    let second = Folder::with(&[("sweep.csv", &csv), ("own.csv", &own)]);
    second.output("compare --from sweep.csv --plot second.svg");
    assert_eq!(second.read("second.svg"), first.read("first.svg"));
    second.output("compare --from own.csv --plot own.svg");
    assert!(second.read("own.svg").contains(">=mine<"));
}

#[test]
fn a_csv_that_cannot_be_plotted_is_refused_with_the_place_and_the_reason() {
    let csv = folder().output("compare data.csv --index linear --k 1,3 --runs 1 --csv");
    for (from, to, message) in [
        ("query_us,", "time,", "it has no column \"query_us\""),
        (",30,3,", ",30,three,", "line 3"),
        (",30,3,", ",30,-3,", "a whole number from 1, or nothing here, not \"-3\""),
        (",30,3,", ",30,1,", "but none has them"),
        (",30,3,,,euclidean", ",30,3,,,cosine", "has euclidean and cosine"),
    ] {
        let folder = Folder::with(&[("sweep.csv", &csv.replace(from, to))]);
        folder.refuses("compare --from sweep.csv --plot a.svg", 1, message);
    }
    folder().refuses("compare --from data.csv --plot a.svg", 1, "not the CSV of a sweep");
    folder().refuses("compare --from data.csv --plot a.svg --k 3", 2, "cannot be used with");
}
