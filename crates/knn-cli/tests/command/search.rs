use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::Folder;

/// The lines of a search's output below the header, with a space between them.
#[track_caller]
fn found(folder: &Folder, arguments: &str) -> String {
    let output = folder.output(&format!("search {arguments}"));
    output.strip_prefix("query,rank,row,distance\n").unwrap().trim_end().replace('\n', " ")
}

fn line_of_points(count: usize) -> Folder {
    Folder::with(&[("line", &(0..count).map(|i| format!("{i}\n")).collect::<String>())])
}

#[test]
fn each_metric_gives_its_own_distance() {
    let folder = Folder::with(&[("data", "x,y\n4,5\n1,7\n"), ("query", "y,x\n1,1\n")]);
    for (options, expected) in [
        ("--k 9", "0,1,0,5.0 0,2,1,6.0"),
        ("--k 2 --metric manhattan", "0,1,1,6.0 0,2,0,7.0"),
        ("--k 1 --metric chebyshev --index linear --threads 1", "0,1,0,4.0"),
        ("--k 1 --metric minkowski:1", "0,1,1,6.0"),
        ("--k 1 --features x", "0,1,1,0.0"),
    ] {
        assert_eq!(found(&folder, &format!("data query {options}")), expected);
    }
}

#[test]
fn a_row_finds_its_duplicates_but_not_itself() {
    let folder = Folder::with(&[("data", "7\n7\n7\n9\n")]);
    assert_eq!(found(&folder, "data --k 1"), "0,1,1,0.0 1,1,0,0.0 2,1,0,0.0 3,1,0,2.0");
}

#[test]
fn a_radius_includes_its_edge_and_may_find_nothing() {
    let folder = Folder::with(&[("data", "3,4\n5,0\n0,6\n1,1\n"), ("queries", "90,90\n0,0\n")]);
    let expected = format!("1,1,3,{} 1,2,0,5.0 1,3,1,5.0", 2_f64.sqrt());
    assert_eq!(found(&folder, "data queries --radius 5"), expected);
}

#[test]
fn an_f32_array_stays_f32_and_its_distances_round_trip() {
    let folder = Folder::with(&[("query", "0,0,0\n")]);
    folder.write_npy("data.npy", "<f4", "(1, 3)", &[1_f32.to_le_bytes(); 3]);
    let distance = 3_f32.sqrt();
    for wanted in ["--k 1".into(), format!("--radius {distance}")] {
        assert_eq!(
            found(&folder, &format!("data.npy query {wanted}")),
            format!("0,1,0,{distance}")
        );
    }
}

#[test]
fn a_header_with_no_queries_gives_a_header() {
    assert_eq!(found(&Folder::with(&[("data", "x\n1\n"), ("none", "x\n")]), "data none --k 1"), "");
}

#[test]
fn long_output_is_whole_and_in_order_across_batches_and_threads() {
    // More than the square root of a batch, so that a radius search takes two.
    let rows = 2100_usize;
    let mut expected = [Vec::new(), Vec::new()];
    for query in 0..rows {
        let sides = (1..=25).flat_map(|gap| [(query.wrapping_sub(gap), gap), (query + gap, gap)]);
        for (rank, (row, gap)) in sides.filter(|&(row, _)| row < rows).enumerate() {
            expected[0].push(format!("{query},{},{row},{gap}.0", rank + 1));
        }
        expected[1].push(format!("{query},1,{query},0.0"));
    }
    let folder = line_of_points(rows);
    assert!(found(&folder, "line --radius 25 --threads 1") == expected[0].join(" "));
    assert!(found(&folder, "line --radius 25 --threads 3") == expected[0].join(" "));
    assert!(found(&folder, "line line --radius 0") == expected[1].join(" "));
}

#[test]
fn queries_are_numbered_on_across_the_batches_of_their_file() {
    let padding = " ".repeat(1000);
    let queries: String = (0..5000).map(|i| format!("{}{padding}\n", i % 3)).collect();
    let folder = line_of_points(3);
    folder.write("queries", queries);
    let expected: Vec<_> = (0..5000).map(|i| format!("{i},1,{},0.0", i % 3)).collect();
    assert!(found(&folder, "line queries --k 1") == expected.join(" "));
}

#[test]
fn a_closed_pipe_ends_the_search_quietly() {
    let folder = line_of_points(1000);
    let mut command = folder.command("search line --k 200");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    let output_of_a_short_search = folder.run("search line --k 1", 0).1.into_bytes();
    assert_eq!(output.stderr, output_of_a_short_search);
}

#[test]
fn values_out_of_range_are_traced_to_their_file() {
    let folder = Folder::with(&[
        ("fine", "id,x\na,0\nb,1\n"),
        ("huge", "id,x\na,1\n\nb,1.5e308\n"),
        ("tiny", "2e-200\n1e-200\n"),
        ("wide", "1,2,3\n"),
        ("past-f32", "1e39\n"),
    ]);
    folder.write_npy("f32.npy", "<f4", "(1,)", &[[0; 4]]);
    let too_large = "huge, line 4, column 2 (\"x\"): 1.5e308 is too large";
    folder.refuses("search huge fine --k 1 --ignore id", 1, too_large);
    folder.refuses("search fine huge --k 1 --ignore id", 1, too_large);
    folder.refuses("search tiny --k 1", 1, "tiny: the points differ by at most 1e-200");
    folder.refuses("search tiny wide --k 1", 1, "wide: found 3 column(s), but expected 1");
    folder.refuses("search f32.npy past-f32 --k 1", 1, "line 1, column 1: 1e39 is too large");
}

const PLACES: &str = "name,x,reach\nAda,0,1\nBen,1,0.5\nCy,2,9\nDi,9.5,0\n";

#[test]
fn k_and_a_radius_go_together() {
    let folder = Folder::with(&[("data", "0\n1\n3\n9\n")]);
    assert_eq!(found(&folder, "data --k 1 --radius 3"), "0,1,1,1.0 1,1,0,1.0 2,1,1,2.0");
}

#[test]
fn pairs_come_once_and_may_cross_a_periodic_wall() {
    let folder = Folder::with(&[("data", "0\n1\n2\n9.5\n")]);
    assert_eq!(found(&folder, "data --radius 1 --pairs"), "0,1,1,1.0 1,1,2,1.0");
    let periodic = found(&folder, "data --radius 1 --pairs --metric periodic:10");
    assert_eq!(periodic, "0,1,3,0.5 0,2,1,1.0 1,1,2,1.0");
    folder.refuses("search data --radius 1 --metric periodic:10:10", 1, "is for 2 columns");
}

#[test]
fn counts_take_one_radius_or_a_column_of_them() {
    let folder = Folder::with(&[("data", PLACES), ("shops", "x,far\n0.5,0.5\n5,-1\n")]);
    let counts = folder.output("search data --radius-column reach --count --keep name");
    assert_eq!(counts, "query,count,query_name\n0,1,Ada\n1,0,Ben\n2,3,Cy\n3,0,Di\n");
    let counts = folder.output("search data shops --features x --radius 2 --count");
    assert_eq!(counts, "query,count\n0,3\n1,0\n");
    let negative = "shops, line 3, column 2 (\"far\"): a radius must be zero or more";
    folder.refuses("search data shops --features x --radius-column far", 1, negative);
    folder.refuses("search data --radius-column rech", 1, "rech");
}

#[test]
fn counts_and_pairs_keep_to_their_group() {
    let folder = Folder::with(&[("data", "x,team\n0,a\n1,b\n2,a\n3,a\n")]);
    let counts = folder.output("search data --radius 2 --by team --count");
    assert_eq!(counts, "query,count\n0,1\n1,0\n2,2\n3,1\n");
    assert_eq!(found(&folder, "data --radius 2 --by team --pairs"), "0,1,2,2.0 2,1,3,1.0");
}

#[test]
fn the_rows_to_search_among_are_a_list_or_a_mask() {
    let folder = Folder::with(&[("data", "0\n1\n2\n9\n"), ("query", "0\n")]);
    for rows in [
        "3\n1\n",
        "0\n1\n0\n1\n",
        "note,row\nx,1\ny,3\nz,3\n",
        "sep=;\nrow\n1\n3\n",
        "sep=,\n1\n3\n",
        "Chosen, by hand\n\nrow\n1\n3\n",
        "FALSE\nTRUE\nFALSE\nTRUE\n",
        "old,note\nfalse,a\ntrue,b\nfalse,c\ntrue,d\n",
        "0\nFalse\nTrue\nFalse\nTrue\n",
        ",old\n0,False\n1,True\n2,False\n3,True\n",
    ] {
        folder.write("rows", rows);
        assert_eq!(found(&folder, "data query --k 3 --among rows"), "0,1,1,1.0 0,2,3,9.0");
    }
    folder.write("rows", "1\n4\n");
    folder.refuses("search data --k 1 --among rows", 1, "line 2, column 1: there is no row 4");
    folder.write("rows", "True\nFalse\nFalse\nFalse\n");
    assert_eq!(found(&folder, "data query --k 3 --among rows"), "0,1,0,0.0");
    for (mask, message) in [
        ("0\n0\n1\n0\n1\n", "the mask has 5 value(s)"),
        ("True\nTrue\nFalse\n", "the mask has 3 value(s)"),
        ("row\n1\nthree\n", "every cell of this column must hold the number of a row"),
        ("row,note\n1,a\n,b\n", "every cell of this column must hold the number of a row"),
        ("True\nTrue\nno\nFalse\n", "line 3, column 1: the mask holds True and False"),
    ] {
        folder.write("rows", mask);
        folder.refuses("search data --k 1 --among rows", 1, message);
    }
}

#[test]
fn scale_is_suggested_for_gaps_and_a_saved_index_names_the_one_it_has() {
    let folder = Folder::with(&[("data", "x,y\n0,1\n1,\n2,5\n")]);
    folder.refuses("search data --k 1", 1, "fill its gaps with --scale");
    for (options, scale) in [("", "minmax"), ("robust", "robust"), ("--metric cosine", "none")] {
        folder.output(&format!("index data --out saved --scale {options}"));
        assert!(folder.output("info saved").contains(&format!("Scale\t{scale}\n")), "{options}");
    }
}

#[test]
fn a_long_list_is_searched_alone() {
    let list = |first: usize| format!("\"{:?}\"", [first, 0, 0, 0, 0, 0, 0, 0, 0]);
    let rows = [(0, 1990), (1, 2020), (5, 1991)]
        .map(|(at, year)| format!("{},{year},{}\n", list(at), list(9 - at)));
    let folder = Folder::with(&[("data", &format!("emb,year,other\n{}", rows.concat()))]);
    let (out, notes) = folder.run("search data --k 1 --ignore other", 0);
    assert_eq!(out, "query,rank,row,distance\n0,1,1,1.0\n1,1,0,1.0\n2,1,1,4.0\n");
    assert!(notes.contains("numbers: \"emb (9)\"\n  left out: \"year\""), "{notes}");
    folder.refuses("search data --k 1", 1, "embeddings: \"emb (9)\", \"other (9)\"");
    assert!(folder.output("search data --k 1 --features emb,year").contains("\n0,1,2,"));
    assert!(folder.output("info data").contains("\n1-9\temb (9)\t"));
}
