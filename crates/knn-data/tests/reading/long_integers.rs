//! Whole numbers that a float would round.

use knn_data::Selection;

use crate::arrays::npy;
use crate::{contents, labelled, last, lines, second_file, table};

const LONG: u64 = 17 * 10_u64.pow(17);

#[test]
fn they_are_exact_as_classes_groups_and_identifiers() {
    let text = lines("user_id,x,y", 60, |i| {
        format!("{},{i}.5,{}", LONG + i as u64 % 30, LONG + i as u64 % 2)
    });
    let data = labelled(&text).unwrap();
    assert_eq!(data.repeated_identifier().unwrap().1, Vec::from_iter((0..60).map(|i| i % 30)));
    assert_eq!(data.row_names().unwrap().1[1], "1700000000000000001");
    let test = second_file(&data, &format!("x,y\n1,{}\n", LONG + 1)).unwrap();
    assert_eq!(contents(test).unwrap().1, ["1700000000000000001"]);

    let grouped =
        table(&text).unwrap().select(&Selection { group: Some("user_id".into()), ..last() });
    assert_eq!(grouped.unwrap().groups().unwrap().unwrap()[..3], [0, 1, 2]);

    let array = npy(
        "'<u8'",
        "False",
        "(2, 2)",
        [1, LONG, 2, u64::MAX].map(u64::to_le_bytes).as_flattened(),
    );
    assert_eq!(
        contents(labelled(array).unwrap()).unwrap().1,
        [LONG.to_string(), u64::MAX.to_string()]
    );
}

#[test]
fn as_coordinates_they_are_refused_only_if_rounding_merges_them() {
    let read = |step: u64| {
        let values = [LONG, LONG + step, LONG];
        let array = npy("'>i8'", "False", "(3,)", values.map(u64::to_be_bytes).as_flattened());
        let text = lines("t", 3, |row| values[row].to_string());
        [array, text.into_bytes()]
            .map(|file| table(file)?.select(&Selection::default()).and_then(contents))
    };
    for found in read(1024) {
        assert_eq!(found.unwrap().0, [1.7e18, 1.7e18 + 1024.0, 1.7e18]);
    }
    for found in read(100) {
        let error = found.unwrap_err().to_string();
        assert!(error.contains("1700000000000000000 and 1700000000000000100 differ"), "{error}");
    }
}
