use std::fs::File;

use crate::Folder;

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::clusters();
    let (path, before) = (|name| folder.0.path().join(name), folder.read("data"));
    std::fs::hard_link(path("data"), path("link.svg")).unwrap();
    for arguments in [
        "fit data --out ./data",
        "fit other --labels data --out data",
        "tune other --test data --plot link.svg",
        "eval data --predictions data",
        "plot data --out link.svg",
    ] {
        folder.refuses(arguments, 2, "is an input");
    }
    folder.refuses("tune data --plot new --out ./new", 2, "named for two outputs");
    folder.refuses("fit data --out absent/model", 1, "cannot write absent/model");

    let mut from_input = folder.command("fit - --out data");
    let mut appending = folder.command("search data --k 1");
    from_input.stdin(File::open(path("data")).unwrap());
    appending.stdout(File::options().append(true).open(path("data")).unwrap());
    assert_eq!(
        [from_input, appending].map(|mut run| run.output().unwrap().status.code()),
        [Some(2); 2]
    );
    assert_eq!(folder.read("data"), before);
}

#[test]
fn a_failed_run_leaves_the_older_file_and_nothing_else() {
    let folder = Folder::clusters();
    folder.write("model", "older");
    folder.refuses("fit data --k 8 --out model", 1, "needs at least 8");
    assert_eq!((&*folder.read("model"), folder.0.path().read_dir().unwrap().count()), ("older", 2));
}

#[test]
fn standard_input_is_read_as_a_file_is() {
    let folder = Folder::penguins();
    let input = File::open(folder.0.path().join("penguins")).unwrap();
    let output = folder.command("eval -").stdin(input).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), folder.output("eval penguins"));
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_in_a_picture() {
    let data = "x,<y>,kind\n0,0,=1+1\n1,0,-2.5\n2,0,@a\n3,0,+\n4,0,<b>&\x1b\n5,0,a;=b\n";
    let folder = Folder::with(&[("data", data)]);
    folder.output("fit data --k 1 --out model");
    let expected = "prediction\n'=1+1\n-2.5\n'@a\n+\n<b>&\\u{1b}\n\"a;=b\"\n";
    assert_eq!(folder.output("predict model data"), expected);

    folder.output("plot data --k 1 --out a.svg");
    let svg = folder.read("a.svg");
    assert!(svg.contains(r">&lt;b&gt;&amp;\u{1b}<") && svg.contains(">&lt;y&gt;<"), "{svg}");
}
