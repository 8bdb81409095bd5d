use crate::Folder;

const CITIES: &str = "\
name,country,lat,lon,people
Ayr,UK,0,0,50
\"Bath, Spa\",UK,0,3,90
Caen,FR,0,1,100
Dijon,FR,0,10,150
";
const SHOPS: &str = "shop,Longitude,Latitude,country\n007,1.25,0,UK\n012,9,0,fr\n031,2.5,0,DE\n";

fn towns() -> Folder {
    Folder::with(&[("cities", CITIES), ("shops", SHOPS)])
}

/// The lines of a search without their distances, with a space between them.
#[track_caller]
fn found(folder: &Folder, arguments: &str) -> String {
    let without_distance = |line: &str| {
        let mut fields = Vec::from_iter(line.split(','));
        fields.remove(3);
        fields.join(",")
    };
    let output = folder.output(&format!("search {arguments}"));
    Vec::from_iter(output.lines().map(without_distance)).join(" ")
}

#[test]
fn kept_columns_come_from_whichever_file_has_them() {
    assert_eq!(
        found(&towns(), "cities shops --k 1 --metric haversine --keep name,shop,country"),
        "query,rank,row,query_shop,query_country,name,country \
         0,1,2,007,UK,Caen,FR 1,1,3,012,fr,Dijon,FR 2,1,1,031,DE,\"Bath, Spa\",UK"
    );
    assert_eq!(
        found(&towns(), "cities --radius 1 --features lon --keep lon"),
        "query,rank,row,query_lon,lon 0,1,2,0,1 2,1,0,1,0"
    );
    towns().refuses("search cities --k 1 --keep nmae", 1, "to keep; did you mean \"name\"?");
    towns().refuses("search cities shops --k 1 --features lat --keep shop,x", 1, "\"x\" to keep");
}

#[test]
fn kept_text_stays_text_and_no_title_is_used_twice() {
    let folder = Folder::with(&[("data", "rank,x\n=1+1,0\n\"a\"\"\x1b\",2\n")]);
    assert_eq!(
        found(&folder, "data --k 1 --keep rank"),
        "query,rank,row,query_rank,row_rank 0,1,1,'=1+1,\"a\"\"\\u{1b}\" 1,1,0,\"a\"\"\\u{1b}\",'=1+1"
    );
}

#[test]
fn keeping_a_column_changes_no_row_number() {
    let data = "name,x,y\na,1,2\n,,\nb,2,4\nc,7,9\nTotal,10,15\n";
    let folder = Folder::with(&[("data", data), ("queries", "name,x,y\n,,\nq,7,8\n")]);
    assert_eq!(found(&folder, "data queries --k 1"), "query,rank,row 1,1,2");
    assert_eq!(
        found(&folder, "data queries --k 1 --keep name"),
        "query,rank,row,query_name,name 1,1,2,q,c"
    );
}

#[test]
fn names_stay_with_their_rows_across_batches() {
    let padding = " ".repeat(1000);
    let line = |at: usize| format!("n{at},g{},{at}{padding}\n", at % 2);
    let folder =
        Folder::with(&[("data", &format!("name,g,x\n{}", String::from_iter((0..5000).map(line))))]);
    let expected = (0..5000).map(|at| format!(" {at},1,{at},n{at},n{at}"));
    let expected = format!("query,rank,row,query_name,name{}", String::from_iter(expected));
    for options in ["", "--by g"] {
        assert!(found(&folder, &format!("data data --k 1 --keep name {options}")) == expected);
    }
}

#[test]
fn columns_with_other_names_are_paired() {
    let folder = Folder::with(&[
        ("data", "x,y,zone\n0,5,a\n5,0,a\n5,0,b\n"),
        ("queries", "n,e,area\n0,4,b\n"),
    ]);
    folder.refuses("search data queries --k 1", 1, "--match x=NAME");
    for pairs in ["x=e,y=n", "e=x --match n=Y"] {
        let output = folder.output(&format!("search data queries --k 1 --match {pairs}"));
        assert_eq!(output, "query,rank,row,distance\n0,1,1,1.0\n");
    }
    let by = "data queries --k 1 --match x=e,y=n,zone=area --by zone";
    assert_eq!(found(&folder, by), "query,rank,row 0,1,2");
    folder.refuses("search data queries --k 1 --match z=e", 1, "neither \"z\" nor \"e\"");
    folder.refuses("search data queries --k 1 --match x", 2, "pairs of names");

    folder.write("start", "start_lat\n1\n");
    folder.write("end", "end_latitude\n1\n");
    folder.refuses("search start end --k 1", 1, "no column \"start_lat\"");
}

#[test]
fn a_query_meets_only_the_rows_of_its_group() {
    let search = "cities shops --k 9 --metric haversine --by country";
    assert_eq!(found(&towns(), search), "query,rank,row 0,1,0 0,2,1 1,1,3 1,2,2");
    let warning = "line 4, column 4 (\"country\"): no row shares \"DE\"; 1 such row(s)";
    assert!(towns().run(&format!("search {search}"), 0).1.contains(warning));
    assert_eq!(
        found(&towns(), "cities --radius 5 --features lon --by country"),
        "query,rank,row 0,1,1 1,1,0"
    );
}

#[test]
fn groups_are_told_apart_as_categories_are() {
    let data =
        "g,x\n0117,0\n117,0\n6,0\n6.0,0\n,0\n?,0\n12345678901234567890,0\n12345678901234567891,0\n";
    assert_eq!(
        found(&Folder::with(&[("data", data)]), "data --k 9 --by g"),
        "query,rank,row 2,1,3 3,1,2 4,1,5 5,1,4"
    );
}

#[test]
fn scaling_takes_categories_and_gaps() {
    let data = "id,pay,town\n11,1000,Ayr\n12,1100,Bath\n13,,Ayr\n14,2000,Bath\n";
    let folder = Folder::with(&[("data", data), ("queries", "town,pay\nBath,1500\nCaen,\n")]);
    folder.refuses("search data --k 1", 1, "the value is missing");
    // The gap takes the median of 1100, and the range is 1000.
    let expected = "query,rank,row,distance\n0,1,2,0.1\n1,1,3,0.9\n2,1,0,0.1\n3,1,1,0.9\n";
    assert_eq!(folder.output("search --scale data --k 1 --metric manhattan"), expected);
    let (out, err) = folder.run("search data queries --k 1 --scale none --metric manhattan", 0);
    assert_eq!(out, "query,rank,row,distance\n0,1,1,400.0\n1,1,1,1.0\n");
    assert!(err.contains("1 in \"town\"") && err.contains("1 in \"pay\""), "{err}");
    folder.refuses("search data --k 1 --categories pay", 2, "--scale");
}

#[test]
fn a_saved_index_holds_columns_groups_and_scaling() {
    let folder = towns();
    for options in [
        "--keep name,country --metric haversine",
        "--by country --metric haversine",
        "--by country --keep country,name --features lat,lon --scale standard",
        "--scale --ignore name,people",
    ] {
        folder.output(&format!("index cities --out saved {options}"));
        for wanted in ["--k 2", "shops --k 2", "shops --radius 400"] {
            let direct = folder.output(&format!("search cities {wanted} {options}"));
            assert_eq!(folder.output(&format!("search saved {wanted}")), direct, "{options}");
        }
    }
    folder.output("index cities --out saved --keep name,people --by country --features lon");
    assert_eq!(
        found(&folder, "saved shops --k 1 --keep shop,people"),
        "query,rank,row,query_shop,people 0,1,0,007,50 1,1,3,012,150"
    );
    assert!(folder.output("info saved").contains("By\tcountry\nKeeps\tname, people\n"));
    folder.refuses("search saved --k 1 --keep lat", 1, "saved: there is no column \"lat\" to keep");
    folder.refuses("search saved --k 1 --scale", 2, "give --scale and --by to knn index");
}

/// The file holds the manual's cities, saved with `--keep city --by country --scale --ignore city`.
#[test]
fn a_look_up_in_format_2_still_opens() {
    let folder = Folder::with(&[("stores", include_str!("../../../../docs/samples/stores.csv"))]);
    folder.write("saved", include_bytes!("formats/lookup-format-2.knn"));
    assert_eq!(
        found(&folder, "saved stores --k 1"),
        "query,rank,row,city 0,1,1,Freiburg 1,1,3,Mulhouse"
    );
}

#[test]
fn a_query_without_coordinates_has_no_neighbours() {
    let folder = Folder::with(&[
        ("stores", "lat,lon\n48,7\n49,8\n50,9\n"),
        ("blank", "name,lat,lon\na,48,7\nb,,\n,,\nd,50,9\n"),
        ("half", "name,lat,lon\na,48,7\nb,49,\nc,,8\nd,50,9\n"),
    ]);
    for arguments in
        ["blank", "blank --scale", "blank --metric haversine", "half --metric haversine"]
    {
        let (output, notes) = folder.run(&format!("search stores {arguments} --k 1"), 0);
        assert_eq!(output, "query,rank,row,distance\n0,1,0,0.0\n3,1,2,0.0\n", "{arguments}");
        assert!(notes.contains("2 query row(s) have no coordinates"), "{notes}");
    }
    let counts = folder.output("search stores blank --radius 100 --count");
    assert_eq!(counts, "query,count\n0,3\n1,0\n2,0\n3,3\n");
    folder.refuses(
        "search stores half --k 1",
        1,
        "line 3, column 3 (\"lon\"): the value is missing",
    );
}
