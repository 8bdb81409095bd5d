use crate::Folder;

#[test]
fn the_demo_tells_penguins_apart_with_no_files() {
    let text = Folder::with(&[]).output("demo");
    let numbers = |start: &str| -> Vec<usize> {
        let line = text.lines().find_map(|line| line.strip_prefix(start)).unwrap();
        line.split_whitespace().take(3).map(|number| number.parse().unwrap()).collect()
    };
    let matrix = ["Adelie", "Chinstrap", "Gentoo"].map(numbers);
    // Each species has its share of the 86 rows of 342, rounded up or down.
    for (counts, all) in matrix.iter().zip([151, 68, 123]) {
        assert!((342 * counts.iter().sum::<usize>()).abs_diff(86 * all) < 342, "{text}");
    }
    let right: usize = (0..3).map(|i| matrix[i][i]).sum();
    assert_eq!((numbers("Rows tested"), numbers("Errors")), (vec![86], vec![86 - right]));
    // Without scaling, mass would drown the other measurements and this would fail.
    assert!(right >= 82, "{text}");
}
