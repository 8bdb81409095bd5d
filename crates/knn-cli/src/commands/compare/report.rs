//! A comparison's results as tables, CSV or JSON.

use knn_index::compare::{Record, Results, Value};
use serde_json::{Map, json};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::plot::sweep::common;
use crate::terminal::{note, print, print_json, table};

pub enum Format {
    Table,
    Csv,
    Json,
}

/// The name of this machine's processor.
pub fn processor() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim());
    brand.filter(|brand| !brand.is_empty()).unwrap_or("unknown processor").into()
}

/// The columns that a table shows: each one's name in CSV and JSON, its heading, and its decimals.
const SHOWN: [(&str, &str, usize); 15] = [
    ("index", "Index", 0),
    ("build_ms", "Build, ms", 2),
    ("query_us", "Query, µs", 2),
    ("memory_bytes", "Bytes", 0),
    ("distances", "Distances", 1),
    ("nodes", "Nodes", 1),
    ("discarded", "Discarded", 1),
    ("matches_scan", "Matches the scan", 0),
    ("other_calls", "Other calls", 1),
    ("calls", "Calls", 1),
    ("codes", "Codes", 0),
    ("build_calls", "Build calls", 0),
    ("latency_us", "Latency, µs", 2),
    ("query_us_min", "Query, min", 2),
    ("query_us_max", "Query, max", 2),
];

pub fn show(results: &Results, format: Format) -> anyhow::Result<()> {
    let records = results.records();
    let settings = results.outcomes.iter().map(|outcome| &outcome.setting);
    let rows = Vec::from_iter(settings.zip(&records));
    let by_setting = Vec::from_iter(rows.chunk_by(|a, b| a.0 == b.0));
    if let [only] = by_setting[..] {
        note(only[0].0);
    }
    match format {
        Format::Json => {
            let object = |record: &Record| {
                Map::from_iter(
                    record.0.iter().map(|(name, value)| ((*name).into(), to_json(value))),
                )
            };
            print_json(&json!({
                "rows": common(&records, "rows").map(to_json),
                "queries": common(&records, "queries").map(to_json),
                "metric": results.metric,
                "indexes": Vec::from_iter(records.iter().map(object)),
            }))
        }
        Format::Csv => print(results.csv().trim_end()),
        Format::Table => {
            let tables = by_setting.iter().map(|rows| {
                let table = to_table(rows.iter().map(|row| row.1));
                if by_setting.len() == 1 { table } else { format!("{}\n{table}", rows[0].0) }
            });
            print(Vec::from_iter(tables).join("\n\n"))
        }
    }
}

fn to_table<'a>(records: impl Iterator<Item = &'a Record>) -> String {
    let line = |record: &Record| {
        SHOWN.map(|(name, _, decimals)| match record.get(name) {
            Value::Flag(matches) => if *matches { "yes" } else { "NO" }.into(),
            Value::Number(number) => format!("{number:.decimals$}"),
            other => other.to_string(),
        })
    };
    let headings = SHOWN.map(|column| column.1.to_owned());
    table(&Vec::from_iter([headings].into_iter().chain(records.map(line))))
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Empty => json!(null),
        Value::Text(text) => json!(text),
        Value::Whole(whole) => json!(whole),
        Value::Number(number) => json!(number),
        Value::Flag(flag) => json!(flag),
    }
}
