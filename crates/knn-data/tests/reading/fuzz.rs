//! A seeded mutation fuzzer for the parsers. The long run gives each of them `FUZZ_SECONDS`.
//!
//! ```sh
//! FUZZ_SECONDS=600 FUZZ_SEED=1 cargo test --workspace --test reading -- --ignored --nocapture fuzz
//! ```

use std::io::Cursor;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use std::{env, fs};

use knn_data::lookup::Shards;
use knn_data::read::Header;
use knn_data::write::{Escaping, ResultFormat};
use knn_data::{Error, Queries, ReadOptions, Reader, Selection};
use knn_index::{BuiltinMetric, Search};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::arrays::{fvecs, npy};
use crate::text::SPELLINGS;
use crate::{gzip, last};

/// What the parsers give a meaning to, between tildes.
const TOKENS: &str = ",~;~\t~ ~|~\"~\"\"~\n~\r~\r\n~#~# ~.~-~0~1~e9~é~٣~\u{a0}~\u{feff}~\0~NA~id~inf~\
    1,5~1.234~$~%~€~\u{2212}~\\~-999~007~Total~\
    2007-11-01~Nov~ mm~1:2~@relation~99999999999999999999~1e308~(~)~'~True~>~f2~\u{7f}~[~]~{~}~?~4294967295~_";

struct Target {
    name: &'static str,
    seeds: Vec<Vec<u8>>,
}

fn targets() -> Vec<Target> {
    vec![
        text(),
        arrays(),
        vectors(),
        big_ann("f.ibin", 4),
        big_ann("f.f16bin", 2),
        big_ann("f.u8bin", 1),
        declared(),
        clouds(),
        #[cfg(feature = "parquet")]
        parquet(),
        #[cfg(feature = "workbooks")]
        ods(),
    ]
}

fn text() -> Target {
    let long: String =
        (0..24).map(|i| format!("{i},w{i},{}.5,2007-11-{i},{}\n", i % 3, i % 2)).collect();
    let texts = SPELLINGS.iter().map(|text| text.as_bytes().to_vec());
    let more = [
        gzip(b"1,a\n2,b\n"),
        format!("id,name,x,day,y\n{long}").into(),
        b"x,z,y\n1,2,a\n3,4,a\nTotal,6,\n# 5,6,b\nAverage,3,\n".to_vec(),
        b"v,y\n\"[1, 2]\",a\n,b\n[3 nan],a\n".to_vec(),
    ];
    Target { name: "f.csv", seeds: texts.chain(more).collect() }
}

fn arrays() -> Target {
    let seeds = vec![
        npy("'<f4'", "False", "(2, 2)", &[63; 16]),
        npy("'>i2'", "True", "(3, 2)", &[1; 12]),
        npy("'<f2'", "False", "(4,)", &[60; 8]),
        npy("'<f8'", "True", "(1, 2)", &[64; 16]),
    ];
    Target { name: "f.npy", seeds }
}

fn vectors() -> Target {
    let seeds = vec![fvecs(&[&[1.0, 2.0], &[3.0, 4.0]]), fvecs(&[&[0.5], &[1.0], &[2.0]])];
    Target { name: "f.fvecs", seeds }
}

/// Arrays of big-ann-benchmarks whose numbers have this `size`. The last is followed by distances.
fn big_ann(name: &'static str, size: usize) -> Target {
    let file = |rows: u32, columns: u32, numbers: u8| {
        let body = (0..numbers).flat_map(|number| vec![number; size]);
        [rows, columns].into_iter().flat_map(u32::to_le_bytes).chain(body).collect()
    };
    Target { name, seeds: vec![file(3, 2, 6), file(2, 5, 10), file(2, 2, 8)] }
}

#[cfg(feature = "parquet")]
fn parquet() -> Target {
    use crate::writers::{Cells, parquet};
    let singles = || ("a", Cells::Singles(vec![0.5, 1.5, 2.5]));
    let seeds = vec![
        parquet(&[singles(), ("b", Cells::Integers(vec![1, 2, 1 << 60]))]),
        parquet(&[singles(), ("y", Cells::Texts(["p", "q", "p"].map(String::from).into()))]),
    ];
    Target { name: "f.parquet", seeds }
}

/// ARFF, Orange's tables and word vectors.
fn declared() -> Target {
    let arff = "% c\n@relation r\n@attribute 'a b' real\n@attribute s string\n@attribute d date\n\
        @attribute class {a,'b c',1}\n@data\n";
    let numbers = " 0.5 -1.25".repeat(5);
    let seeds = [
        format!("{arff}1.5,'x\\'y',2024-01-31,a\n?,z,?,'b c' % c\n"),
        format!("{arff}{{0 2, 3 1}}\n{{}}\n"),
        "x\tw\tn\ty\nc\tc\ts\ta b\n\tweight\tmeta\tclass\n1\t2\t\"p\"\ta\n~\t1\tq\tb\n".into(),
        "C#x\tmS#n\tcD#y\n1\tp\t01\n2\tq\t1\n".into(),
        "2 3\nthe 0.5 1 2 \n\" 3 4 5 \n".into(),
        format!("the{numbers}\n. .{numbers}\n"),
    ];
    Target { name: "f.tab", seeds: seeds.map(String::into_bytes).into() }
}

fn clouds() -> Target {
    let ply = |format: &str, body: &[u8]| {
        let elements = "element camera 1\nproperty char a\nelement vertex 2\nproperty float x\n\
            property short y\nelement face 0\nproperty list uchar int v\nend_header\n";
        [format!("ply\nformat {format} 1.0\n{elements}").as_bytes(), body].concat()
    };
    let pcd = |data: &str, body: &[u8]| {
        let fields = "# .PCD\nFIELDS x _ h\nSIZE 4 1 2\nTYPE F U I\nCOUNT 1 1 2\nPOINTS 2\n";
        [format!("{fields}DATA {data}\n").as_bytes(), body].concat()
    };
    let seeds = vec![
        ply("ascii", b"7\n0.5 1\n1.5 2\n"),
        ply("binary_big_endian", &[63; 13]),
        pcd("ascii", b"0.5 0 1 2\nnan 0 3 4\n"),
        pcd("binary", &[63; 18]),
        pcd("binary_compressed", &[6, 0, 0, 0, 18, 0, 0, 0, 1, 63, 62, 7 << 5, 7, 1]),
    ];
    Target { name: "f.cloud", seeds }
}

/// The XML of an OpenDocument spreadsheet, which is zipped once it has been changed.
#[cfg(feature = "workbooks")]
fn ods() -> Target {
    Target { name: "f.ods", seeds: vec![crate::ods::CONTENT.into()] }
}

impl Target {
    fn mutant(&self, random: &mut ChaCha8Rng) -> Vec<u8> {
        let tokens: Vec<_> = TOKENS.split('~').map(str::as_bytes).collect();
        let mut bytes = self.seeds.choose(random).unwrap().clone();
        for _ in 0..1 << random.random_range(0..4) {
            let start = random.random_range(0..=bytes.len());
            let span = start..bytes.len().min(start + (1 << random.random_range(0..6)));
            let token = tokens.choose(random).unwrap().to_vec();
            let (span, new) = match random.random_range(0..7) {
                0 => (span, Vec::new()),
                1 => (start..start, bytes[span].repeat(random.random_range(1..5))),
                2 => (span, self.seeds.choose(random).unwrap().clone()),
                3 => (start..bytes.len().min(start + 1), vec![random.random()]),
                4 => (start..bytes.len().min(start + token.len()), token),
                _ => (start..start, token),
            };
            bytes.splice(span, new);
        }
        #[cfg(feature = "workbooks")]
        if self.name == "f.ods" {
            return crate::ods::spreadsheet(&bytes);
        }
        bytes
    }

    /// Any bytes give whole rows of finite numbers, or an error that names the file.
    fn check(&self, bytes: &[u8], header: Header) -> Result<(), Error> {
        let open = || {
            let options = ReadOptions { header, ..ReadOptions::default() };
            Reader::new(self.name, Cursor::new(bytes.to_vec()), options)
        };
        let (table, mut batches, mut rows) = (open()?.read_all(&|_| {})?, open()?, 0);
        while let Some(batch) = batches.batch().unwrap() {
            rows += batch.rows();
        }
        assert_eq!(rows, table.rows());
        let width = table.width();
        if let Ok(account) = table.account(&Selection::default()) {
            assert_eq!(account.columns.len(), width);
        }
        let data = open()?.read_all(&|_| {})?.select(&last())?;
        let times = data.times().ok().flatten().map(|(_, times)| times.len());
        let groups = data.repeated_identifier().map(|(_, codes)| codes.len());
        let labels = data.targets()?.len();
        assert!(times.into_iter().chain(groups).all(|rows| rows == labels));
        assert!(data.to_string().starts_with(self.name));
        let (features, _) = data.into_table::<f64>()?;
        assert!(
            features.len() == labels && !features.cells().iter().any(|cell| cell.is_infinite())
        );
        Ok(())
    }

    /// Searching a file in blocks gives each of its rows a neighbour, or else an error.
    fn check_blocks(&self, bytes: &[u8]) -> Option<()> {
        let folder = tempfile::tempdir().unwrap();
        let (path, options) = (folder.path().join(self.name), ReadOptions::default);
        fs::write(&path, bytes).unwrap();
        let shards =
            Shards::open(&path, options(), &Selection::default(), &BuiltinMetric::Euclidean);
        let shards = shards.ok()?.block_rows(NonZeroUsize::MIN);
        let queries = Queries::open(&path, options(), shards.schema(), &[]).ok()?;
        let (search, mut csv) = (Search::<f64>::nearest(1), Vec::new());
        shards
            .write(queries, search, ResultFormat::Csv, Escaping::default(), &mut csv, drop)
            .ok()?;
        let rows = Reader::open(&path, options()).unwrap().read_all(&|_| {}).unwrap().rows();
        assert_eq!(csv.iter().filter(|&&byte| byte == b'\n').count(), 1 + rows);
        Some(())
    }

    /// Returns how many mutants were tried, and how many of them were read.
    fn fuzz(&self, seed: u64, go_on: impl Fn(u64) -> bool) -> (u64, u64) {
        let (mut random, mut tried, mut read) = (ChaCha8Rng::seed_from_u64(seed), 0, 0);
        while go_on(tried) {
            let bytes = self.mutant(&mut random);
            let header = [Header::Detect, Header::Detect, Header::Present, Header::Absent];
            let header = *header.choose(&mut random).unwrap();
            let check = || {
                if !matches!(self.name, "f.csv" | "f.tab" | "f.cloud" | "f.ods") {
                    self.check_blocks(&bytes);
                }
                self.check(&bytes, header)
            };
            match std::panic::catch_unwind(check) {
                Ok(Ok(())) => read += 1,
                Ok(Err(error)) => {
                    // A panic within a workbook's reader becomes an error with these words. So does
                    // one within the Parquet library, which is not ours to mend.
                    let error = error.to_string();
                    assert!(error.starts_with(self.name), "{error}");
                    assert!(self.name == "f.parquet" || !error.ends_with("cannot be parsed"));
                }
                Err(_) => panic!("{header:?}: b\"{}\"", bytes.escape_ascii()),
            }
            tried += 1;
        }
        (tried, read)
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    for target in targets() {
        let (tried, read) = target.fuzz(0, |tried| tried < 1500);
        assert!(0 < read && read < tried, "{}", target.name);
    }
}

#[test]
#[ignore = "runs for FUZZ_SECONDS on each format"]
fn fuzz_for_long() {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    for target in targets() {
        let end = Instant::now() + Duration::from_secs(number("FUZZ_SECONDS", 10));
        let (tried, read) = target.fuzz(number("FUZZ_SEED", 1), |_| Instant::now() < end);
        println!("{}: {tried} mutants, of which {read} were read", target.name);
    }
}
