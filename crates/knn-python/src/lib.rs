//! The compiled half of the `knn_rs` package. `python/knn_rs/_native.pyi` describes it to Python.

mod arrays;
mod auto;
mod bytes;
mod dynamic;
mod either;
mod error;
mod frame;
mod given;
mod incomplete;
mod index;
mod lists;
mod lookup;
mod model;
mod outliers;
mod part;
mod plain;
mod predictor;
mod settings;
mod sparse;
mod spatial;
mod threads;
mod tune;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::auto::tune_table;
    #[pymodule_export]
    use crate::dynamic::Dynamic;
    #[pymodule_export]
    use crate::given::{pick_dense, pick_sparse};
    #[pymodule_export]
    use crate::incomplete::{Imputer, IncompleteIndex};
    #[pymodule_export]
    use crate::index::{Index, load};
    #[pymodule_export]
    use crate::lookup::{TableLookup, saved_kind};
    #[pymodule_export]
    use crate::model::TableModel;
    #[pymodule_export]
    use crate::outliers::Densities;
    #[pymodule_export]
    use crate::part::search_part;
    #[pymodule_export]
    use crate::plain::{Plain, search_blocks};
    #[pymodule_export]
    use crate::predictor::Predictor;
    #[pymodule_export]
    use crate::settings::{index_names, needs_f64, weight_names};
    #[pymodule_export]
    use crate::sparse::takes_sparse;
    #[pymodule_export]
    use crate::spatial::{
        count_pairs, counts, padded_nearest, pair_array, pair_set, row_lists, weigh_pairs,
    };
    #[pymodule_export]
    use crate::tune::tune;

    /// The code of a query that has no answer.
    #[pymodule_export]
    const NO_CLASS: u32 = u32::MAX;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
