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

/// The middles of the marks of this colour, without that in the legend.
fn marks(svg: &str, colour: &str) -> Vec<(f64, f64)> {
    let start = format!("<path fill=\"{colour}\" stroke=\"white\"");
    let path = svg.lines().find(|line| line.starts_with(&start)).unwrap();
    let middle = |mark: &str| {
        let (x, y) = mark.split('m').next().unwrap().split_once(' ').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    path.split('M').skip(1).map(middle).collect()
}

#[test]
fn a_crowd_is_thinned_fairly_and_a_lone_row_is_drawn() {
    // The file lists a quarter of the crowd, the "a"s, before the "b"s that lie among them.
    let row = |i: usize| {
        format!("{},{},{}\n", i * 37 % 101, i * 59 % 103, if i < 2000 { "a" } else { "b" })
    };
    let crowd: String = (0..8000).map(row).collect();
    let folder = Folder::with(&[("data", &format!("x,y,kind\n{crowd}150,150,c\n"))]);
    folder.output("plot data --features x,y --k 1 --out a.svg");
    let svg = folder.read("a.svg");
    let [a, b, c] = ["#0072b2", "#e69f00", "#009e73"].map(|colour| marks(&svg, colour));
    assert_eq!(c.len(), 1);
    assert!((2 * a.len()..4 * a.len()).contains(&b.len()), "{} and {}", a.len(), b.len());
    let all = [a, b, c].concat();
    for (at, one) in all.iter().enumerate() {
        assert!(all[..at].iter().all(|other| (one.0 - other.0).hypot(one.1 - other.1) > 6.0));
    }
    assert!(svg.contains(&format!("({} of 8001 rows drawn", all.len())));

    folder.output("plot data --features x,y --cells --out a.svg");
    assert_eq!(marks(&folder.read("a.svg"), "#0072b2").len(), 3000);
}

#[test]
fn two_classes_have_a_roc_curve_and_a_precision_recall_curve() {
    let folder = Folder::clusters();
    folder.output("eval data --k 1 --folds loo --plot a.svg");
    let svg = folder.read("a.svg");
    // All three "b"s are found, with one of the four "a"s. The values 0 to 1 span 333.3 pixels, from
    // 89.3 and from 541.3 across, and from 408.7 up.
    for text in [
        ">positive class: b<",
        "area 0.8750<",
        "average precision 0.7500<",
        "d=\"M89.3 408.7L172.7 75.3L422.7 75.3\"",
        "d=\"M541.3 158.7L874.7 158.7L874.7 265.8\"",
        "d=\"M541.3 265.8L874.7 265.8\"",
        "d=\"M172.7 75.3m",
        "d=\"M874.7 158.7m",
    ] {
        assert!(svg.contains(text), "{text} in {svg}");
    }
    folder.output("eval data --k 1 --folds loo --score f1:a --plot a.svg");
    assert!(folder.read("a.svg").contains(">positive class: a<"));
}

#[test]
fn curves_are_refused_before_any_work_unless_there_are_two_classes() {
    let (folder, penguins) = (Folder::clusters(), Folder::penguins());
    // This k would be refused as soon as the work began.
    penguins.refuses("eval penguins --k 999 --plot a.svg", 1, "two classes, but species has 3");
    penguins.refuses("eval penguins --label body_mass_g --plot a.svg", 1, "is a quantity");
    for test in ["x,kind\n1,a\n", "x,kind\n1,a\n2,c\n"] {
        folder.write("test", test);
        folder.refuses("eval data --k 999 --test test --plot a.svg", 1, "the same two classes");
    }
    folder.refuses("eval data --plot a.png", 2, "must end in .svg");
    folder.refuses("eval data --plot data", 2, "is an input");
    folder.refuses("eval data --plot a.svg --predictions a.svg", 2, "two outputs");
    folder.refuses("eval data --radius 0.001 --folds loo --plot a.svg", 1, "that have an answer");
}
