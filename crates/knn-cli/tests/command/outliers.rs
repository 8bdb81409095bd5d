use crate::Folder;

const PAY: &str = "id,pay,town\n7,10,Ayr\n8,11,Ayr\n9,12,Ayr\n10,13,Ayr\n11,90,=Bath\n";

#[test]
fn the_oddest_rows_come_first_with_their_names_and_causes() {
    let folder = Folder::with(&[("pay", PAY)]);
    let options = "--method distance --k 2 --scale none --metric manhattan --top 2";
    assert_eq!(
        folder.output(&format!("outliers pay {options}")),
        "rank,row,score,id,unusual\n1,4,79.0,11,pay 90 (12)\n2,0,2.0,7,pay 10 (11)\n"
    );
    let all = folder.output("outliers pay --top all --keep town,pay");
    assert_eq!(all.lines().count(), 6);
    assert!(all.contains(",'=Bath,90,\"pay 90 (13); town =Bath (Ayr)\"\n2,"), "{all}");
}

#[test]
fn impossible_requests_are_refused() {
    let folder = Folder::with(&[("pay", PAY), ("one", "x\n1\n")]);
    folder.refuses("outliers pay --k 5", 1, "pay: k = 5 needs more than 5 row(s), but there are 5");
    folder.refuses("outliers one", 1, "one: k = 1 needs more");
    folder.refuses("outliers pay --keep twon", 1, "did you mean \"town\"?");
    folder.refuses("outliers pay --top 0", 2, "or all");
}
