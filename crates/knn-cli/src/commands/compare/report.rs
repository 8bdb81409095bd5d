//! A comparison's results as tables, CSV or JSON.

use std::fmt;
use std::time::Duration;

use knn_index::structure::InstructionSet;
use serde_json::{Map, Value, json};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::{Outcome, Setting};
use crate::terminal::{note, print, print_json, table};

pub enum Format {
    Table,
    Csv,
    Json,
}

/// What the times depend on, beside the data.
pub struct Machine {
    processor: String,
    instruction_set: &'static str,
    threads: usize,
}

impl Machine {
    pub fn this() -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim());
        Self {
            processor: brand
                .filter(|brand| !brand.is_empty())
                .unwrap_or("unknown processor")
                .into(),
            instruction_set: InstructionSet::default().name(),
            threads: rayon::current_num_threads(),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { processor, instruction_set, threads } = self;
        write!(
            out,
            "{processor}, {instruction_set}, {threads} thread{}",
            if *threads == 1 { "" } else { "s" }
        )
    }
}

pub struct Report {
    pub outcomes: Vec<Outcome>,
    pub machine: Machine,
    pub metric: String,
    pub float: &'static str,
    pub seed: u64,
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

type Row = Vec<(&'static str, Value)>;

impl Report {
    /// Programs read these by their place, so a new one goes at the end.
    fn row(&self, Outcome { setting, measured, .. }: &Outcome) -> Row {
        let ms = |time: &Duration| time.as_nanos() as f64 / 1e6;
        let each = |time: &Duration| time.as_nanos() as f64 / (setting.queries as f64 * 1e3);
        let (work, build, search) =
            (measured.work, &measured.build_spread, &measured.search_spread);
        vec![
            ("index", json!(measured.label())),
            ("build_ms", json!(ms(&measured.build))),
            ("query_us", json!(each(&measured.search))),
            ("memory_bytes", json!(measured.memory)),
            ("distances", json!(work.map(|work| work.distances))),
            ("nodes", json!(work.map(|work| work.nodes))),
            ("discarded", json!(work.map(|work| work.discarded))),
            ("matches_scan", json!(measured.matches_scan)),
            ("other_calls", json!(work.map(|work| work.other_calls))),
            ("calls", json!(work.map(|work| work.calls()))),
            ("codes", json!(work.map(|work| work.codes))),
            ("build_calls", json!(measured.build_calls)),
            ("latency_us", json!(measured.latency.map(|time| time.as_nanos() as f64 / 1e3))),
            ("query_us_min", json!(each(search.range.start()))),
            ("query_us_max", json!(each(search.range.end()))),
            ("query_runs", json!(search.runs)),
            ("build_ms_min", json!(ms(build.range.start()))),
            ("build_ms_max", json!(ms(build.range.end()))),
            ("build_runs", json!(build.runs)),
            ("shape", json!(setting.shape.map(|shape| shape.to_string()))),
            ("rows", json!(setting.rows)),
            ("dimension", json!(setting.dimension)),
            ("intrinsic_dimension", json!(setting.intrinsic_dimension)),
            ("queries", json!(setting.queries)),
            ("k", json!(setting.k)),
            ("radius", json!(setting.radius)),
            ("leaf_size", json!(setting.leaf_size)),
            ("metric", json!(self.metric)),
            ("float", json!(self.float)),
            ("processor", json!(self.machine.processor)),
            ("instruction_set", json!(self.machine.instruction_set)),
            ("threads", json!(self.machine.threads)),
            ("seed", json!(self.seed)),
        ]
    }

    pub fn print(&self, format: Format) -> anyhow::Result<()> {
        let by_setting = Vec::from_iter(self.outcomes.chunk_by(|a, b| a.setting == b.setting));
        if let [only] = by_setting[..] {
            note(&only[0].setting);
        }
        let rows = Vec::from_iter(self.outcomes.iter().map(|outcome| self.row(outcome)));
        match format {
            Format::Json => {
                let object =
                    |row: Row| Map::from_iter(row.into_iter().map(|(name, it)| (name.into(), it)));
                print_json(&json!({
                    "rows": self.common(|setting| Some(setting.rows)),
                    "queries": self.common(|setting| Some(setting.queries)),
                    "metric": self.metric,
                    "indexes": Vec::from_iter(rows.into_iter().map(object)),
                }))
            }
            Format::Csv => {
                let names = Vec::from_iter(rows[0].iter().map(|cell| cell.0)).join(",");
                let line =
                    |row: &Row| Vec::from_iter(row.iter().map(|cell| csv(&cell.1))).join(",");
                print(Vec::from_iter([names].into_iter().chain(rows.iter().map(line))).join("\n"))
            }
            Format::Table => {
                let titled = |outcomes: &&[Outcome]| match by_setting.len() {
                    1 => self.table(outcomes),
                    _ => format!("{}\n{}", outcomes[0].setting, self.table(outcomes)),
                };
                print(Vec::from_iter(by_setting.iter().map(titled)).join("\n\n"))
            }
        }
    }

    fn table(&self, outcomes: &[Outcome]) -> String {
        let line = |outcome| {
            let row = self.row(outcome);
            SHOWN.map(|(name, _, decimals)| match row.iter().find(|cell| cell.0 == name) {
                Some((_, Value::String(text))) => text.clone(),
                Some((_, Value::Bool(matches))) => if *matches { "yes" } else { "NO" }.into(),
                Some((_, Value::Number(it))) => {
                    format!("{:.decimals$}", it.as_f64().unwrap_or_default())
                }
                _ => String::new(),
            })
        };
        let headings = SHOWN.map(|column| column.1.to_owned());
        table(&Vec::from_iter([headings].into_iter().chain(outcomes.iter().map(line))))
    }

    /// The value that is shared by all the settings that have one, if they agree.
    fn common(&self, of: fn(&Setting) -> Option<usize>) -> Option<usize> {
        let mut values = self.outcomes.iter().filter_map(|outcome| of(&outcome.setting));
        values.next().filter(|&first| values.all(|value| value == first))
    }

    /// What is the same throughout a sweep.
    pub fn heading(&self) -> String {
        let parts = [
            self.common(|setting| Some(setting.rows)).map(|rows| format!("{rows} rows")),
            self.common(|setting| Some(setting.dimension)).map(|it| format!("{it} columns")),
            self.common(|setting| setting.k).map(|k| format!("k = {k}")),
            self.outcomes[0].setting.radius.map(|radius| format!("radius {radius}")),
            self.common(|setting| setting.leaf_size)
                .map(|size| format!("reference leaves of {size}")),
            Some(format!("{}, {}", self.metric, self.float)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }

    /// What a reader needs in order to repeat the measurement.
    pub fn conditions(&self) -> String {
        format!("{}, seed {}", self.machine, self.seed)
    }
}

fn csv(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains([',', '"']) => {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        _ => value.to_string(),
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.shape.map(|shape| shape.to_string()),
            Some(format!(
                "{} rows, {} queries, {} columns",
                self.rows, self.queries, self.dimension
            )),
            self.intrinsic_dimension.map(|it| format!("about {it:.1} intrinsic dimensions")),
            self.k.map(|k| format!("k = {k}")),
            self.radius.map(|radius| format!("radius {radius}")),
            self.leaf_size.map(|size| format!("leaves of {size}")),
        ];
        out.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
