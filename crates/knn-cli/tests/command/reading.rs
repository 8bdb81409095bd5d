//! Files whose meaning must carry through from one command to the next.

use crate::Folder;

#[test]
fn haversine_finds_the_latitude_by_its_name() {
    // At 60 degrees north, one degree of latitude is farther than 1.5 degrees of longitude.
    let folder = Folder::with(&[
        ("places", "lng,Lat,side\n101.5,60,east\n100,61,north\n101.6,60,east\n100,62,north\n"),
        ("here", "lng,Lat,side\n100,60,east\n"),
    ]);
    let found = folder.output("search places here --metric haversine --k 1");
    assert!(found.contains("0,1,0,83.39"), "{found}");
    folder.output("index places --metric haversine --out index");
    assert_eq!(folder.output("search index here --k 1"), found);
    assert_eq!(folder.json("eval places --test here --metric haversine --k 1")["errors"], 0);
    for command in ["fit places", "tune places --folds 2"] {
        folder.output(&format!("{command} --metric haversine --k 1 --out model"));
        assert_eq!(folder.output("predict model here"), "prediction\neast\n");
    }
    folder.output("compare places --metric haversine --k 1");
    folder.output("plot places --metric haversine --k 1 --out map.svg");
}
