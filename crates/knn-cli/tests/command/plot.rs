use crate::Folder;

/// The pixels that paths of this colour cover in a picture's regions.
fn area(svg: &str, colour: &str) -> usize {
    let start = format!("<path fill=\"{colour}\" shape-rendering");
    let runs = svg
        .lines()
        .filter(|line| line.starts_with(&start))
        .flat_map(|line| line.split("h-").skip(1));
    runs.map(|run| run.split('z').next().unwrap().parse::<usize>().unwrap()).sum()
}

#[test]
fn regions_meet_halfway_between_two_rows() {
    let folder = Folder::with(&[("data", "name,x,y,kind\np,0,5,a\nq,1000,5,b\n")]);
    folder.output("plot data --k 1 --out a.svg");
    let svg = folder.read("a.svg");
    // The tints of the first two colours.
    assert_eq!([area(&svg, "#b8d8e9"), area(&svg, "#f8e4b8")], [360 * 180; 2]);
    for text in [">x<", ">y<", ">1000<", ">kind<", ">a<", ">b<", ">k = 1<"] {
        assert!(svg.contains(text), "{text}");
    }
}

#[test]
fn a_surface_a_tree_and_a_curve_have_their_legends() {
    let folder = Folder::penguins();
    for (arguments, text) in [
        ("plot penguins --label body_mass_g --k 1 --out", ">4000 to 4500<"),
        ("plot penguins --cells --out", ">axes in turn, at most 6 rows in a cell<"),
        ("tune penguins --k 1..3 --plot", ">error rate (%)<"),
    ] {
        folder.output(&format!("{arguments} a.svg"));
        let svg = folder.read("a.svg");
        assert!(svg.contains(text) && !svg.contains("NaN"), "{arguments}");
    }
    Folder::clusters().refuses("plot data --out a.svg", 1, "2 features must be numbers");
}
