//! Makes arrays in each format, and tests the reading of big-ann-benchmarks' ones.

use crate::Folder;

/// Small whole numbers, which every type holds exactly and among which many distances tie.
pub fn numbers(count: usize, seed: u64) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.map(|state| (state >> 61) as u8).take(count).collect()
}

fn encode(descr: &str, number: u8) -> Vec<u8> {
    /// The bits of the half-precision floats from 0 to 7.
    const HALVES: [u16; 8] = [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600, 0x4700];
    match descr {
        "<f2" => HALVES[usize::from(number)].to_le_bytes().into(),
        "<f4" => f32::from(number).to_le_bytes().into(),
        ">f4" => f32::from(number).to_be_bytes().into(),
        "<f8" => f64::from(number).to_le_bytes().into(),
        "<i4" => i32::from(number).to_le_bytes().into(),
        _ => vec![number],
    }
}

impl Folder {
    /// Writes rows of this `width` and NumPy type, in the format that the name's ending tells.
    pub fn write_array(&self, name: &str, descr: &str, width: usize, numbers: &[u8]) {
        let (rows, length) = (numbers.len() / width, (width as u32).to_le_bytes());
        let mut bytes = Vec::new();
        if name.ends_with("bin") {
            bytes.extend([(rows as u32).to_le_bytes(), length].concat());
        } else if name.ends_with("npy") {
            let header = format!(
                "{{'descr': '{descr}', 'fortran_order': False, 'shape': ({rows}, {width})}}"
            );
            bytes.push(0x93);
            bytes.extend(format!("NUMPY\x01\x00\x76\x00{header:117}\n").bytes());
        }
        for row in numbers.chunks(width) {
            bytes.extend(length.iter().filter(|_| name.ends_with("vecs")));
            bytes.extend(row.iter().flat_map(|&number| encode(descr, number)));
        }
        self.write(name, bytes);
    }
}

#[test]
fn each_bin_format_has_its_type() {
    let folder = Folder::with(&[("query", "0,0\n")]);
    let types =
        [("fbin", "<f4"), ("f16bin", "<f2"), ("ibin", "<i4"), ("u8bin", "|u1"), ("i8bin", "|i1")];
    for (ending, descr) in types {
        folder.write_array(&format!("a.{ending}"), descr, 2, &[3, 4, 0, 1]);
        let found = folder.output(&format!("search a.{ending} query --k 2"));
        assert_eq!(found, "query,rank,row,distance\n0,1,1,1.0\n0,2,0,5.0\n", "{ending}");
    }
    for (name, distance) in [("a.u8bin", "255.0"), ("a.i8bin", "1.0")] {
        folder.write_array(name, "|u1", 2, &[255, 0]);
        assert!(
            folder
                .output(&format!("search {name} query --k 1"))
                .ends_with(&format!(",{distance}\n"))
        );
    }
}

#[test]
fn a_count_of_rows_is_not_taken_for_gzip() {
    let folder = Folder::with(&[("query", "0\n")]);
    folder.write_array("a.u8bin", "|u1", 1, &vec![1; 0x08_8b1f]);
    assert!(folder.run("search a.u8bin query --k 1", 0).1.contains("559903 rows"));
}

#[test]
fn only_a_ground_truth_may_have_distances_after_its_rows() {
    let folder = Folder::with(&[("query", "0,0\n")]);
    for (name, descr, more, message) in [
        ("a.ibin", "<i4", 16, None),
        ("a.ibin", "<i4", 12, Some("a.ibin: the file is cut short")),
        ("a.ibin", "<i4", 17, Some("a.ibin: the file goes on")),
        ("a.fbin", "<f4", 16, Some("a.fbin: the file goes on")),
    ] {
        folder.write_array(name, descr, 2, &[3, 4, 0, 1]);
        folder.write(name, [folder.bytes(name), vec![0; more]].concat());
        for options in ["", "--block-rows 1"] {
            let search = format!("search {name} query --k 1 {options}");
            match message {
                Some(message) => folder.refuses(&search, 1, message),
                None => assert!(folder.output(&search).ends_with("\n0,1,1,1.0\n")),
            }
        }
    }
    folder.write("a.fbin", [0; 8]);
    folder.refuses("search a.fbin --k 1", 1, "no columns");
}
