//! Runs the real binary on files of its own.

mod arrays;
mod blocks;
mod compare;
mod demo;
mod docs;
mod embeddings;
mod eval;
mod formats;
mod groups;
mod impute;
mod info;
mod lookup;
mod outliers;
mod plot;
mod predict;
mod reading;
mod recall;
mod released;
mod results;
mod safety;
mod saved;
mod search;
mod sparse;
mod splits;
mod tune;
mod usage;

use std::process::Command;

use tempfile::TempDir;

/// A folder of input files, in which `knn` runs.
struct Folder(TempDir);

impl Folder {
    /// Two clusters, and one "a" that lies beyond the "b"s.
    fn clusters() -> Self {
        Self::with(&[("data", "x,kind\n0,a\n1,a\n2,a\n10,b\n11,b\n12,b\n20,a\n")])
    }

    fn penguins() -> Self {
        Self::with(&[("penguins", include_str!("../../../knn-data/data/penguins.csv"))])
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.output(&format!("{arguments} --json"))).unwrap()
    }

    /// Writes a little-endian array of 4-byte numbers.
    fn write_npy(&self, name: &str, descr: &str, shape: &str, numbers: &[[u8; 4]]) {
        let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}");
        let header = format!("NUMPY\x01\x00\x76\x00{header:117}\n");
        self.write(name, [b"\x93", header.as_bytes(), numbers.as_flattened()].concat());
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_knn"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("KNN_TERMINAL");
        command
    }

    /// The standard output and standard error of a run that must end with `status`.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        assert_eq!(output.status.code(), Some(status), "knn {arguments}: {err}");
        (out, err)
    }

    #[track_caller]
    fn output(&self, arguments: &str) -> String {
        self.run(arguments, 0).0
    }

    /// Checks that a run prints no result, and ends with this status and message.
    #[track_caller]
    fn refuses(&self, arguments: &str, status: i32, message: &str) {
        let (out, err) = self.run(arguments, status);
        assert!(out.is_empty() && err.contains(message), "knn {arguments}: {out}{err}");
    }
}
