use crate::Folder;

#[track_caller]
fn filled(data: &str, options: &str) -> String {
    Folder::with(&[("data", data)]).output(&format!("impute data {options}"))
}

#[test]
fn only_the_gaps_of_features_change() {
    let data = "id,x,pay,zip,land,seen\n\
                007,1.50,\"$1,000\",0117,\"NA\",2024-01-31\n\
                008,+2e0,NA,?,,\n\
                009,90,-$5,117,\"Bath, Spa \",\n\
                \"# 10\",91,-$7,117,Ayr,\n";
    let expected = data.replace("NA,?,,", "$1000,0117,\"NA\",");
    assert_eq!(filled(data, "--categories zip"), expected);
}

#[test]
fn a_filled_number_is_written_like_its_column() {
    let data = "x;kids;share\n1,25;1;10,5 %\n2;20e-1;11,1 %\n3;2;11,2 %\n4;;\n";
    assert_eq!(filled(data, "--k 3 --average mean"), data.replace("4;;", "4;2;10,9 %"));
    assert_eq!(
        filled("1\t1.0\n2\t2.0\n3\t2.0\n4\t\n", "--k 3 --average mean"),
        "1\t1.0\n2\t2.0\n3\t2.0\n4\t2\n"
    );
}

#[test]
fn totals_stay_in_the_table_and_fill_nothing() {
    let data = "name,x,y\na,1,2\nb,2,4\nc,7,9\nd,20,\nTotal,30,15\n";
    assert_eq!(filled(data, "--k 1 --ignore name"), data.replace("20,", "20,9"));
}

#[test]
fn the_report_compares_hidden_cells_with_the_median() {
    let folder = Folder::with(&[("data", "x,y,c\n0,10,a\n1,12,a\n5,40,b\n6,,\n?,?,?\n")]);
    let (out, err) = folder.run("impute data --k 1 --features x,y --out whole", 0);
    let report = Vec::from_iter(err.split_whitespace()).join(" ");
    assert!(out.is_empty() && report.contains("y 2 3 10.667 10.000"), "{err}");
    assert!(
        report.contains("no better than the baseline: y") && report.contains("1 row(s) have no")
    );
    assert!(folder.read("whole").ends_with("6,40,\n3,21,?\n"));
    folder.refuses("impute data --out data", 2, "is an input");
}

#[test]
fn the_label_is_filled_but_fills_nothing() {
    let rows = "1,10,0\n4,50,1\n2,?,1\n5,60,?\n";
    let table = format!("x,y,z\n{rows}");
    let (kept_out, used) = ("2,10,1\n5,60,1\n", "2,50,1\n5,60,1\n");
    let (out, notes) = Folder::with(&[("data", &table)]).run("impute data --k 1", 0);
    assert!(out.ends_with(kept_out) && notes.contains("label: \"z\""), "{out}{notes}");
    assert!(filled(&table, "--k 1 --label z").ends_with(kept_out));
    assert!(filled(&table, "--k 1 --ignore z").ends_with("2,10,1\n5,60,?\n"));
    assert!(filled(&table, "--k 1 --label x").contains("\n2,50,1\n"));
    assert!(filled(&table, "--k 1 --no-label").ends_with(used));

    let declared = "@relation r\n@attribute class real\n@attribute x real\n@attribute y real\n\
                    @data\n0,1,10\n1,4,50\n1,2,?\n?,5,60\n";
    assert!(filled(declared, "--k 1").ends_with("1,2,10\n1,5,60\n"));
    assert!(filled(declared, "--k 1 --no-label").ends_with("1,2,50\n1,5,60\n"));
}

#[test]
fn an_array_has_no_label_by_default() {
    let folder = Folder::with(&[]);
    let cells = [10.0, 0.0, 50.0, 7.0, 90.0, 1.0, f32::NAN, 6.0].map(f32::to_le_bytes);
    folder.write_npy("data.npy", "<f4", "(4, 2)", &cells);
    let (out, notes) = folder.run("impute data.npy --k 1", 0);
    assert!(out.lines().last().unwrap().starts_with("50") && !notes.contains("label"), "{out}");
}
