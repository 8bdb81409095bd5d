//! Features that give the label away, and labels that are not what they seem.

use knn_data::{Dataset, Selection, Task};

use crate::{labelled, last, lines, selecting, table};

/// A table of noise, then this feature and this label.
fn text(rows: usize, cells: impl Fn(usize) -> String) -> String {
    lines("noise,clue,y", rows, |i| format!("0.{},{}", i * 37 % 101, cells(i)))
}

fn outcome(data: Dataset) -> (String, bool) {
    let is_named = |warning: &String| warning.contains(r#"("clue"): this column alone gives "y""#);
    (data.feature_titles().join(" "), data.warnings().iter().any(is_named))
}

#[test]
fn the_label_in_another_spelling_is_left_out_unless_it_is_needed_or_chosen() {
    let coded = |i: usize| ["7,a", "2,b", "5,c"][i % 3].to_owned();
    let read =
        |rows, selection| outcome(table(text(rows, coded)).unwrap().select(&selection).unwrap());
    assert_eq!(read(60, last()), ("noise".into(), false));
    assert_eq!(read(60, selecting("y", &[], &["noise"])), ("clue".into(), false));
    assert_eq!(read(60, selecting("y", &["noise", "clue"], &[])), ("noise clue".into(), true));
    assert_eq!(read(9, last()), ("noise clue".into(), false));
}

#[test]
fn a_column_that_alone_gives_the_label_away_is_kept_and_named() {
    let clues: [fn(usize) -> String; 4] = [
        |i| format!("kind{},{}", i % 6, i % 2),
        |i| format!("{i}.5,{}", i / 400),
        |i| format!("{},{i}.5", ["low", "high"][i / 400]),
        |i| format!("{}.5,{i}.5", 9000 - 3 * i),
    ];
    for cells in clues {
        assert_eq!(outcome(labelled(text(800, cells)).unwrap()), ("noise clue".into(), true));
        // One row that breaks the pattern is enough, though no sample has it.
        let label = |row| cells(row).split_once(',').unwrap().1.to_owned();
        let clue = cells(0).split_once(',').unwrap().0.to_owned();
        let broken =
            text(800, |i| if i == 799 { format!("{clue},{}", label(i)) } else { cells(i) });
        assert_eq!(outcome(labelled(broken).unwrap()), ("noise clue".into(), false));
    }
}

#[test]
fn whole_numbers_named_as_classes_are_classes_however_many() {
    for (name, task) in
        [("class", Task::Classify), ("category_id", Task::Classify), ("class_size", Task::Regress)]
    {
        let data = labelled(lines(&format!("x,{name}"), 90, |i| format!("0.{i},{}", i % 30)));
        assert_eq!(data.unwrap().targets().unwrap().task(), task, "{name}");
    }
}

#[test]
fn classes_that_behave_like_a_scale_get_a_suggestion() {
    let suggests = |label: fn(usize) -> usize, task| {
        let text = lines("x,y", 100, |i| format!("{i}.5,{}", label(i)));
        let data = table(text).unwrap().select(&Selection { task, ..last() }).unwrap();
        data.warnings().iter().any(|warning| warning.contains("--task regress"))
    };
    let bell = |i: usize| [1, 2, 3, 3, 3, 3, 3, 3, 4, 5][i % 10];
    assert!(suggests(bell, None) && suggests(|i| i / 10, None));
    assert!(!suggests(bell, Some(Task::Classify)) && !suggests(|i| i % 10, None));
}

#[test]
fn a_column_that_is_blank_or_filled_for_just_one_class_is_a_copy() {
    let is_kept = |is_blank: fn(usize) -> bool| {
        let pay =
            |row| if is_blank(row) { String::new() } else { (200 + row * 7 % 31).to_string() };
        let text = lines("x,pay,y", 120, |row| {
            format!("0.{},{},{}", row % 7, pay(row), ["a", "b", "c"][row % 3])
        });
        labelled(text).unwrap().feature_titles().contains(&"pay".into())
    };
    assert!(!is_kept(|row| row % 3 == 0) && !is_kept(|row| row % 3 != 0));
    assert!(!is_kept(|row| row % 3 == 0 || row == 1));
    assert!(is_kept(|row| row % 6 == 0) && is_kept(|row| row % 4 == 0));
}
