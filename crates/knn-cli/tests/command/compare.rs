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
    assert_eq!(
        lines[0],
        "index,build_ms,query_us,memory_bytes,distances,nodes,discarded,matches_scan"
    );
    assert!(
        lines[1].starts_with("auto: quantized,") && lines[2].ends_with(",4800,300.0,0.0,0.0,true")
    );
    assert!(lines.len() == 4 && err.contains("the vp-tree index cannot serve"), "{out}{err}");
}

#[test]
fn one_index_makes_a_table_of_one_row() {
    let out = folder().output("compare data.csv --index ball-tree --radius 4");
    assert!(out.starts_with("Index\tBuild, ms\t") && out.ends_with("\tyes\n"), "{out}");
    assert!(out.lines().count() == 2 && out.contains("\nball-tree\t"));
}

#[test]
fn a_refused_query_is_traced_to_its_own_file() {
    folder().refuses("compare data.csv queries.csv --metric haversine", 1, "queries.csv, line 2");
}
