//! Neighbours from given distances.

use knn_model::search::pick;
use knn_model::{Error, Search, TiedRows};

#[test]
fn picking_keeps_the_edge_of_a_radius_and_refuses_what_is_no_distance() {
    let within = |list: [(usize, f64); 3]| {
        pick([list.into_iter()].into_iter(), Search::within(2.0), TiedRows::Share, None)
    };
    assert_eq!(within([(7, 2.0), (3, 2.5), (9, -0.0)]).unwrap().rows(), [9, 7]);
    let error = Error::Distance { row: 0, distance: -1.0 };
    assert_eq!(within([(7, 2.0), (3, -1.0), (9, 0.0)]).err(), Some(error));
}

#[test]
fn picking_goes_on_past_k_only_for_rows_that_share_its_place() {
    let nearest = |tied_rows| {
        let list = (0..).zip([3.0, 2.0, 1.0, 2.0, 2.0]);
        pick([list].into_iter(), Search::nearest(2), tied_rows, None).unwrap().rows().to_vec()
    };
    assert_eq!(nearest(TiedRows::Share), [2, 1, 3, 4]);
    assert_eq!(nearest(TiedRows::First), [2, 1]);
}
