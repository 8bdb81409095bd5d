use std::fs::File;
use std::path::Path;

use crate::Folder;

/// Every way to write a file, less the file's name.
const WRITERS: [&str; 6] = [
    "eval data --predictions",
    "tune data --out",
    "tune data --plot",
    "fit data --out",
    "index data --out",
    "plot data --out",
];

fn appending(folder: &Folder, name: &str) -> File {
    File::options().append(true).open(folder.0.path().join(name)).unwrap()
}

fn protect(path: &Path) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).unwrap();
}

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
    from_input.stdin(File::open(path("data")).unwrap());
    assert_eq!(from_input.output().unwrap().status.code(), Some(2));
    assert_eq!(folder.read("data"), before);
}

#[test]
fn no_command_adds_its_result_to_an_input() {
    let folder = Folder::clusters();
    folder.output("fit data --out model");
    let before = folder.read("data");
    for arguments in [
        "info data",
        "info other --labels data",
        "eval data",
        "tune data",
        "predict model data",
        "search data --k 1",
        "search other data --k 1",
        "compare data",
    ] {
        let output = folder.command(arguments).stdout(appending(&folder, "data")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}");
    }
    assert_eq!(folder.read("data"), before);
}

#[test]
fn an_output_never_replaces_the_file_of_a_standard_stream() {
    let folder = Folder::clusters();
    for writer in WRITERS {
        folder.write("log", "earlier\n");
        let mut run = folder.command(&format!("{writer} log"));
        assert_eq!(run.stdout(appending(&folder, "log")).output().unwrap().status.code(), Some(2));
        assert_eq!(folder.read("log"), "earlier\n");

        let mut run = folder.command(&format!("{writer} log"));
        assert_eq!(run.stderr(appending(&folder, "log")).output().unwrap().status.code(), Some(2));
        assert!(folder.read("log").starts_with("earlier\nerror: log is named for an output"));
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_data_is_read() {
    let folder = Folder::with(&[("kept", "older")]);
    protect(&folder.0.path().join("kept"));
    for writer in WRITERS {
        folder.refuses(&format!("{writer} kept"), 1, "cannot write kept: it is write-protected");
        folder.refuses(&format!("{writer} new/"), 1, "the name of a folder");
        folder.refuses(&format!("{writer} new/."), 1, "the name of a folder");
        folder.refuses(&format!("{writer} kept/new"), 1, "cannot write kept/new");
        folder.refuses(&format!("{writer} {}", "n".repeat(300)), 1, "cannot write nnn");
    }
    folder.refuses("tune data --plot a.png", 2, "must end in .svg");
    assert_eq!((&*folder.read("kept"), folder.0.path().read_dir().unwrap().count()), ("older", 1));
}

#[cfg(unix)]
#[test]
fn an_output_is_judged_by_where_its_links_lead() {
    let folder = Folder::with(&[("old", "older")]);
    let path = |name| folder.0.path().join(name);
    for (link, target) in [("loop", "loop"), ("a.svg", "new"), ("lost", "absent/new")] {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    std::fs::hard_link(path("old"), path("b.svg")).unwrap();
    folder.refuses("tune data --out new --plot a.svg", 2, "named for two outputs");
    folder.refuses("tune data --out old --plot b.svg", 2, "named for two outputs");
    for writer in WRITERS {
        folder.refuses(&format!("{writer} loop"), 1, "cannot write loop");
        folder.refuses(&format!("{writer} lost"), 1, "cannot write lost");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_takes_no_new_file_is_refused() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    let folder = Folder::with(&[]);
    let program = folder.0.path().join("knn");
    let mut run = folder.command("fit data --out model");
    // Permissions do not bind the superuser, so another user runs a copy that it can reach.
    if folder.0.path().metadata().unwrap().uid() == 0 {
        let mut copy = std::process::Command::new("cp");
        assert!(copy.arg(run.get_program()).arg(&program).status().unwrap().success());
        run = std::process::Command::new(program);
        run.args(["fit", "data", "--out", "model"]).current_dir(folder.0.path()).uid(65534);
    }
    protect(folder.0.path());
    let message = String::from_utf8(run.output().unwrap().stderr).unwrap();
    assert!(message.contains("cannot write model: no file can be made in"), "{message}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_descriptor_must_be_open_for_writing() {
    let folder = Folder::clusters();
    folder.refuses("fit data --out /dev/fd/987", 1, "that descriptor is not open");

    folder.write("other", "older");
    let mut run = folder.command("fit data --out /dev/fd/0");
    run.stdin(File::open(folder.0.path().join("other")).unwrap());
    assert_eq!(run.output().unwrap().status.code(), Some(1));
    assert_eq!(folder.read("other"), "older");
}

#[test]
fn a_usage_error_spells_out_what_would_act_on_the_terminal() {
    let folder = Folder::with(&[]);
    let hidden = "\x1b[2J\u{9b}\r\u{202e}";
    for start in ["", "info data ", "info --", "eval data --k ", "eval data --metric "] {
        let mut words = Vec::from_iter(start.split(' ').map(String::from));
        *words.last_mut().unwrap() += &format!("a{hidden}");
        let output = folder.command("").args(words).env("CLICOLOR_FORCE", "1").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(message.contains(r"a\u{1b}[2J\u{9b}\r\u{202e}"), "{message:?}");
        assert!(!message.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']), "{message:?}");
    }
}

#[test]
fn json_escapes_what_would_act_on_the_terminal_and_reads_back_the_same() {
    let name = "é\u{9b}\x7f\u{202e}\u{200f}z";
    let data = format!("x,{name}\n0,{name}\n1,{name}\n2,{name}\n10,b\n11,b\n12,b\n");
    let folder = Folder::with(&[("data", &data)]);
    for arguments in ["eval data --k 1 --folds 3 --json", "tune data --folds 3 --json"] {
        let json = folder.output(arguments);
        assert!(json.contains(r"é\u009b\u007f\u202e\u200fz"), "{json:?}");
        assert!(json.replace('é', "").is_ascii(), "{json:?}");
    }
    assert_eq!(folder.json("tune data --folds 3")["label"], name);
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

#[cfg(unix)]
#[test]
fn an_output_that_names_a_descriptor_is_written_through_it() {
    let folder = Folder::clusters();
    std::os::unix::fs::symlink("/dev/fd/1", folder.0.path().join("link")).unwrap();
    let report = folder.output("eval data --k 1 --folds 3 --predictions alone");
    let both = folder.read("alone") + &report;
    for name in ["/dev/fd/1", "link"] {
        let mut run = folder.command(&format!("eval data --k 1 --folds 3 --predictions {name}"));
        folder.write("log", "earlier\n");
        assert!(run.stdout(appending(&folder, "log")).output().unwrap().status.success());
        assert_eq!(folder.read("log"), format!("earlier\n{both}"));

        let emptied = File::create(folder.0.path().join("log")).unwrap();
        assert!(run.stdout(emptied).output().unwrap().status.success());
        assert_eq!(folder.read("log"), both);
    }
}

#[test]
fn an_output_may_have_a_name_of_250_bytes() {
    let rows =
        String::from_iter((0..20).map(|row| format!("{}.5,{}.5,{row}.5\n", row % 7, row % 3)));
    let folder = Folder::with(&[("data", &format!("x,y,z\n{rows}"))]);
    let name = "n".repeat(250);
    for writer in WRITERS {
        folder.output(&format!("{writer} {name}"));
        std::fs::remove_file(folder.0.path().join(&name)).unwrap();
    }
}
