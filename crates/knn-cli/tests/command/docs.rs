//! Runs the transcripts in the documentation. `TRYCMD=overwrite` rewrites their output.

use std::path::Path;
use std::{env, fs};

use crate::Folder;

#[test]
fn the_transcripts_are_true() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let (folder, penguins) = (Folder::with(&[]), "crates/knn-data/data/penguins.csv");
    // The other tests name their folders in full, so they do not mind.
    env::set_current_dir(folder.0.path()).unwrap();
    fs::create_dir_all(Path::new(penguins).parent().unwrap()).unwrap();
    fs::copy(root.join(penguins), penguins).unwrap();
    let samples = root.join("docs/samples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for sample in samples.chain([root.join(penguins)]) {
        fs::copy(&sample, sample.file_name().unwrap()).unwrap();
    }
    trycmd::TestCases::new()
        .register_bin("knn", Path::new(env!("CARGO_BIN_EXE_knn")))
        .env("KNN_TERMINAL", "1")
        .case(root.join("README.md"))
        .case(root.join("docs/command.md"))
        .case(root.join("docs/indexes.md"))
        .case(root.join("docs/sparse.md"))
        .case(root.join("docs/tutorial.md"))
        .run();
    env::set_current_dir(root).unwrap();
}
