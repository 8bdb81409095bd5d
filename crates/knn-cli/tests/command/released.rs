//! The files in `released` were saved by version 0.2.0 from generated rows, and are never written again.
//!
//! `answers.txt` has a paragraph for each: the arguments that saved it, the arguments of a question,
//! and what that version printed in answer.

use std::fs;

use crate::Folder;

#[test]
fn the_files_of_the_last_release_answer_as_they_did() {
    let folder = Folder::with(&[]);
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/released");
    for sample in fs::read_dir(samples).unwrap().map(Result::unwrap) {
        fs::copy(sample.path(), folder.0.path().join(sample.file_name())).unwrap();
    }
    for paragraph in folder.read("answers.txt").split("\n\n") {
        let (saving, rest) = paragraph.split_once('\n').unwrap();
        let (question, answer) = rest.split_once('\n').unwrap();
        assert_eq!(folder.output(question).trim_end(), answer.trim_end(), "{saving}");
    }
}
