//! Each format gives the results that the CSV of the same data does. `formats/make.py` wrote the
//! binary files.

use std::fs::File;
use std::path::Path;

use crate::Folder;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/formats").join(name))
        .unwrap()
}

fn folder(names: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    names.iter().for_each(|name| folder.write(name, fixture(name)));
    folder
}

/// Checks that `file` gives the results of `csv`, both as data and as queries.
#[track_caller]
fn assert_same(folder: &Folder, file: &str, csv: &str, options: &str) {
    for command in [
        "eval {} --k 3 --folds 3",
        "search {} --k 2",
        "search {} {} --k 2",
        "predict model {} --explain",
    ] {
        let [found, expected] = [file, csv].map(|name| {
            if command.starts_with("predict") {
                folder.output(&format!("fit {name} --k 3 --out model {options}"));
                return folder.output(&command.replace("{}", name));
            }
            folder.output(&format!("{} {options}", command.replace("{}", name)))
        });
        assert_eq!(found, expected, "{command} with {file}");
    }
}

#[test]
fn parquet_from_each_tool_is_its_csv() {
    let files = ["pandas.parquet", "polars.parquet", "duckdb.parquet", "gzip.parquet"];
    let folder = folder(&[&files[..], &["plain.csv"]].concat());
    for file in files {
        assert_same(&folder, file, "plain.csv", "");
        let [found, expected] = [file, "plain.csv"]
            .map(|name| folder.output(&format!("predict model {name} --keep id,colour,day,size")));
        assert_eq!(found, expected, "{file}");
    }
}

#[test]
fn parquet_and_workbooks_may_come_through_a_pipe() {
    let folder = folder(&["polars.parquet", "book.xlsx", "plain.csv"]);
    for name in ["polars.parquet", "book.xlsx"] {
        let file = File::open(folder.0.path().join(name)).unwrap();
        let output = folder.command("search - --k 1").stdin(file).output().unwrap();
        assert_eq!(output.stdout, folder.output("search plain.csv --k 1").as_bytes());
    }
}

#[test]
fn each_parquet_type_is_read_and_spelt_as_in_csv() {
    let folder = folder(&["kinds.parquet"]);
    folder.write("train", "half,y\n0.5,a\n-2,b\n");
    folder.output("fit train --k 1 --out model");
    let kept = "big,half,cost,flag,at,clock,key,land,place.x,v";
    assert_eq!(
        folder.output(&format!("predict model kinds.parquet --keep {kept}")),
        "big,half,cost,flag,at,clock,key,land,place.x,v[0],v[1],prediction\n\
         18446744073709551615,0.5,-0.05,true,2024-02-29 12:30:01.5+00:00,12:30:01.5,\
         00000000-0000-0000-0000-0000000000ff,NA,1.5,1.0,,a\n\
         5,-2.0,,false,,,,DE,,,,b\n"
    );
    let info = folder.output("info kinds.parquet --label land");
    for line in [
        "cost\ta number\t1\t-0.05 to -0.05",
        "big\ta number\t0\t5 to 1.8446744073709552e19",
        "at\tleft out: a date",
        "land\tthe label\t0\t2 values",
        "v[1]\ta number\t2",
        "ragged\tleft out: nested or binary data",
        "picture\tleft out: nested or binary data",
    ] {
        assert!(info.contains(line), "{line} is not in {info}");
    }
}

#[test]
fn a_column_of_lists_is_that_many_features() {
    let folder = folder(&["lists.parquet", "lists.csv"]);
    let lists = folder.read("lists.csv");
    let rows = lists.lines().skip(1).map(|line| line.split_once(',').unwrap());
    let flat = rows.map(|(kind, list)| format!("{},{kind}\n", list.trim_matches(['"', '[', ']'])));
    folder.write("flat", format!("a,b,c,kind\n{}", String::from_iter(flat)));
    folder.write("numpy", lists.replace(", -", "\n -").replace(", ", " "));
    for file in ["lists.parquet", "lists.csv", "numpy"] {
        assert_same(&folder, file, "flat", "");
        assert_eq!(
            folder.output(&format!("search {file} --k 1 --features v")),
            folder.output("search flat --k 1")
        );
    }
    folder.output("fit lists.parquet --k 1 --out model");
    let kept = folder.output("predict model lists.csv --keep v[2],kind");
    assert_eq!(kept.lines().nth(2), Some("-0.125,bee,bee"));
}

#[test]
fn queries_whose_lists_have_another_length_are_refused() {
    let folder = folder(&[]);
    folder.write("data", "v,kind\n\"[1, 2, 3]\",ant\n\"[4, 6, 9]\",bee\n");
    folder.write("long", "v\n\"[1, 2, 3, 4, 5]\"\n");
    folder.write("short", "v\n\"[1, 2]\"\n");
    folder.output("fit data --k 1 --out model");
    for command in ["predict model", "search --k 1 --features v data"] {
        folder.refuses(&format!("{command} long"), 1, "have 5 number(s), but 3 were expected");
        folder.refuses(&format!("{command} short"), 1, "have 2 number(s), but 3 were expected");
    }
    // A model of a list's first elements still takes the whole list.
    folder.output("fit data --k 1 --features v[0],v[1] --out model");
    assert_eq!(folder.output("predict model data"), "prediction\nant\nbee\n");
}

#[test]
fn a_late_list_of_another_length_is_refused_if_it_is_used() {
    let folder = folder(&["late.parquet"]);
    folder.write("late.csv", format!("v,x\n{}[1],0.5\n", "\"[1, 2]\",0.5\n".repeat(300)));
    for (file, place) in [("late.parquet", "row 300"), ("late.csv", "line 302")] {
        folder.refuses(&format!("search {file} --k 1"), 1, place);
        folder.refuses(&format!("search {file} --k 1"), 1, "equally long lists");
        folder.output(&format!("search {file} --k 1 --ignore v"));
    }
}

#[test]
fn spark_vectors_are_lists_if_dense_and_refused_if_sparse() {
    let folder = folder(&["special.parquet"]);
    let (out, notes) = folder.run("search special.parquet --k 1 --ignore mixed,long", 0);
    assert!(notes.contains("numbers: \"dense[0]\", \"dense[1]\"\n"), "{notes}");
    assert!(out.ends_with("\n1,1,0,5.0\n"), "{out}");
    folder.refuses(
        "search special.parquet --k 1",
        1,
        "(\"mixed\"): the column holds sparse vectors",
    );
    folder.refuses("impute special.parquet --ignore mixed", 1, "cannot be written as text");
}

#[test]
fn decimals_of_more_than_38_digits_are_read_and_spelt() {
    let folder = folder(&["special.parquet"]);
    let out = folder.output("search special.parquet --k 1 --features long --keep long");
    assert!(out.ends_with(&format!("\n1,1,0,300.75,300.{:0<45},-0.{:0<45}\n", 5, 25)), "{out}");
}

#[test]
fn a_workbook_is_its_table_without_the_cover_the_title_and_the_totals() {
    let books = ["book.xlsx", "book.ods", "book.xls"];
    let folder = folder(&[&books[..], &["plain.csv"]].concat());
    for book in books {
        for command in
            ["eval {} --k 3 --folds 3", "eval {} --k 1 --folds 2 --time-ordered", "search {} --k 2"]
        {
            let [found, expected] =
                [book, "plain.csv"].map(|name| folder.output(&command.replace("{}", name)));
            assert_eq!(found, expected, "{command} with {book}");
        }
        let info = folder.output(&format!("info {book}"));
        assert!(info.contains("(sheet \"Catch\" of 3, starting at line 3): 24 rows"), "{info}");
        assert!(info.contains("totals or averages (line 29)"), "{info}");

        folder.write("train", "x,y\n1,a\n1000,b\n");
        folder.output("fit train --k 1 --out model");
        for sheet in ["other", "3"] {
            assert_eq!(
                folder.output(&format!("predict model {book} --sheet {sheet} --keep x,at,note")),
                "x,at,note,prediction\n1.234,07:05:00,\"a \"\"b\"\",\nc\",a\n100,18:00:00,,a\n"
            );
        }
        folder.refuses(&format!("info {book} --sheet 4"), 1, "has \"Cover\", \"Catch\", \"Other\"");
    }
}

#[test]
fn a_damaged_file_gets_an_error_that_names_it() {
    let folder = Folder::with(&[]);
    for name in ["polars.parquet", "book.xlsx", "book.ods", "book.xls"] {
        let bytes = fixture(name);
        folder.write("broken", &bytes[..bytes.len() / 3]);
        folder.refuses("search broken --k 1", 1, "error: broken: the file is damaged");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_small_file_that_unpacks_to_more_than_memory_is_refused() {
    let folder = folder(&["vast.parquet", "vast.ods"]);
    // A record of 14 bytes holds a number. This one moves to the last row and the 1,024th column.
    let mut book = fixture("book.xls");
    let number = book.windows(4).position(|head| head == [0x03, 0x02, 14, 0]).unwrap();
    book[number + 4..number + 8].copy_from_slice(&[0xff, 0xff, 0xff, 0x03]);
    folder.write("vast.xls", book);
    for name in ["vast.parquet", "vast.ods", "vast.xls"] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "ulimit -v 1000000 && exec \"$0\" info \"$1\" --threads 1"]);
        let output = shell.args([env!("CARGO_BIN_EXE_knn"), name]).current_dir(&folder.0).output();
        let expected = format!("error: {name}: the table does not fit in memory\n");
        assert_eq!(String::from_utf8(output.unwrap().stderr).unwrap(), expected);
    }
}

/// The rows of `plain.csv`, as a size, a count of legs, a price and a kind.
fn rows(line: impl Fn([&str; 4]) -> String) -> String {
    let plain = String::from_utf8(fixture("plain.csv")).unwrap().replace("dark, blue", "");
    let fields = plain.lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
    fields.map(|fields| line([1, 2, 5, 6].map(|at| fields[at])) + "\n").collect()
}

#[test]
fn arff_and_orange_declare_their_types_and_their_class() {
    let arff = "% Insects\n@RELATION insects\n@attribute Class {ant, 'bee', fly}\n\
        @attribute 'body size' real\n@attribute legs {0,1,2,3,4,5,6}\n@attribute note string\n@data\n";
    let orange = "Class\tbody size\tlegs\tnote\nd\tc\td\tc\nclass\t\t\tmeta\n";
    let tabbed = rows(|[size, legs, price, kind]| format!("{kind}\t{size}\t{legs}\t{price}"));
    let folder = Folder::with(&[
        (
            "csv",
            &format!(
                "body size,legs,Class\n{}",
                rows(|[size, legs, _, kind]| format!("{size},n{legs},{kind}"))
            ),
        ),
        (
            "dense",
            &(arff.to_owned()
                + &rows(|[size, legs, _, kind]| {
                    format!("'{kind}', {size},{legs},'it\\'s' % seen")
                })),
        ),
        (
            "sparse",
            &(arff.to_owned()
                + &rows(|[size, legs, _, kind]| {
                    format!("{{0 {kind}, 1 {size}, 2 {legs}}}")
                        .replace("0 ant, ", "")
                        .replace(", 2 0", "")
                })),
        ),
        ("orange", &(orange.to_owned() + &tabbed)),
        ("short.tab", &format!("cD#Class\tbody size\tD#legs\tmC#note\n{tabbed}")),
    ]);
    for file in ["dense", "sparse", "orange", "short.tab"] {
        assert_same(&folder, file, "csv", "");
    }
    // These few whole numbers would otherwise be taken for classes.
    folder.write(
        "numeric",
        "@relation r\n@attribute x real\n@attribute y integer\n@data\n1,1\n2,?\n3,2\n",
    );
    assert!(folder.output("info numeric").contains("task: regress"));
    folder.write("dense", arff.to_owned() + "ant,1,2,a\nwasp,1,2,a\n");
    folder.refuses("info dense", 1, "dense, line 9, column 1 (\"Class\"): \"wasp\" is not among");
}

#[test]
fn the_escapes_in_a_workbook_are_undone_once() {
    let search = "search escapes.xlsx --features x --radius 0 --count --keep text --raw-text";
    assert_eq!(
        folder(&["escapes.xlsx"]).output(search),
        "query,count,query_text\n0,0,a\u{1}b\n1,0,_x0001_\n2,0,📷\n3,0,_x00ZZ_\n"
    );
}

#[test]
fn words_name_the_rows_of_word_vectors() {
    let words = ["the", "\"", "#", "12", "nan", ". . .", "total"];
    let numbers = |row: usize| format!("{}.5{}", row * row, " 0.25".repeat(9));
    let lines = |end| {
        String::from_iter(
            words.iter().zip(0..).map(|(word, row)| format!("{word} {}{end}", numbers(row))),
        )
    };
    let folder =
        Folder::with(&[("glove", &lines("\n")), ("fasttext", &format!("7 10\n{}", lines(" \n")))]);
    folder.write("labels", "a\na\na\na\nb\nb\nb\n");
    folder.write("bare", numbers(3));
    for file in ["glove", "fasttext"] {
        assert_eq!(
            folder.output(&format!("search {file} --k 1")),
            "query,rank,row,distance,query_word,word\n0,1,1,1.0,the,\"\"\"\"\n1,1,0,1.0,\"\"\"\",the\n\
             2,1,1,3.0,#,\"\"\"\"\n3,1,2,5.0,12,#\n4,1,3,7.0,nan,12\n5,1,4,9.0,. . .,nan\n\
             6,1,5,11.0,total,. . .\n"
        );
        assert_eq!(
            folder.output(&format!("search {file} bare --k 1")),
            "query,rank,row,distance,word\n0,1,3,0.0,12\n"
        );
        assert_eq!(folder.json(&format!("eval {file} --labels labels --k 1 --folds 3"))["rows"], 7);
        folder.output(&format!("fit {file} --labels labels --k 1 --out model"));
        assert!(
            folder
                .output(&format!("predict model {file} --keep 1"))
                .ends_with("\nnan,b\n. . .,b\ntotal,b\n")
        );
    }
}

#[test]
fn point_clouds_are_searched_by_x_y_and_z() {
    let points = Vec::from_iter(
        (0..24_u8)
            .map(|i| ([i % 5 * 3, i % 7, i].map(|axis| f32::from(axis) / 4.0 + 0.125), i % 3)),
    );
    let text =
        String::from_iter(points.iter().map(|([x, y, z], kind)| format!("{x} {y} {z} {kind}\n")));
    let binary =
        |bytes: fn(f32) -> [u8; 4], padding: &[u8]| {
            Vec::from_iter(points.iter().flat_map(|(axes, kind)| {
                [axes.map(bytes).as_flattened(), padding, &[*kind]].concat()
            }))
        };
    let ply = |format: &str, body: &[u8]| {
        let header = format!(
            "ply\nformat {format} 1.0\ncomment made here\nelement vertex 24\nproperty float x\n\
             property float y\nproperty float z\nproperty uchar kind\nelement face 1\n\
             property list uchar int vertex_indices\nend_header\n"
        );
        [header.as_bytes(), body, b"3 0 1 2\n"].concat()
    };
    let pcd = |padding: usize, data: &str, body: &[u8]| {
        let [name, size, kind, count] =
            if padding > 0 { [" _", " 1", " U", " 4"] } else { [""; 4] };
        let header = format!(
            "VERSION .7\nFIELDS x y z{name} kind\nSIZE 4 4 4{size} 1\nTYPE F F F{kind} U\n\
             COUNT 1 1 1{count} 1\nWIDTH 24\nHEIGHT 1\nPOINTS 24\nDATA {data}\n"
        );
        [header.as_bytes(), body].concat()
    };
    // The axes are literal runs. The kinds are a run of three, and a reference to it that is 21 long.
    let axes = Vec::from_iter(
        (0..3).flat_map(|axis| points.iter().flat_map(move |point| point.0[axis].to_le_bytes())),
    );
    let mut packed = Vec::from_iter(axes.chunks(32).flat_map(|run| [&[31], run].concat()));
    packed.extend([2, 0, 1, 2, 7 << 5, 12, 2]);
    let sizes = [packed.len() as u32, 24 * 13].map(u32::to_le_bytes);

    let folder = Folder::with(&[("csv", &format!("x y z kind\n{text}"))]);
    for cloud in [
        ply("ascii", text.as_bytes()),
        ply("binary_little_endian", &binary(f32::to_le_bytes, &[])),
        ply("binary_big_endian", &binary(f32::to_be_bytes, &[])),
        pcd(0, "ascii", text.as_bytes()),
        pcd(4, "binary", &binary(f32::to_le_bytes, &[9; 4])),
        pcd(0, "binary_compressed", &[sizes.as_flattened(), &packed].concat()),
    ] {
        folder.write("cloud", &cloud);
        assert_same(&folder, "cloud", "csv", "--features x,y,z");
        assert_eq!(
            folder.output("search cloud --k 2"),
            folder.output("search csv --k 2 --ignore kind")
        );
        folder.write("cloud", &cloud[..cloud.len() - 50]);
        folder.refuses("search cloud --k 2", 1, "error: cloud");
    }
}
