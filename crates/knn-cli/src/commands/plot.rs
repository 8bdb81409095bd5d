use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use knn_data::{Dataset, Locator};
use knn_eval::model::predict::Detail;
use knn_eval::{Euclidean, Points, Predictions, Table, Targets};
use knn_index::{BucketKdTree, SplitRule};

use crate::files;
use crate::options::values::{Ks, ks, radius};
use crate::options::{Labelling, Modelling, Reading, announce};
use crate::plot::{Map, Scatter, Thinning};
use crate::progress::Progress;
use crate::terminal::{note, usage};

const MOST_PANELS: usize = 12;
/// A tree is drawn down to this depth, or until a cell has about `LEAF` rows.
const DEEPEST: u32 = 7;
const LEAF: usize = 4;

#[derive(Args)]
#[command(after_help = "Examples:
  knn plot flowers.csv --label species --features length,width --k 1,5,25 --out regions.svg
  knn plot houses.csv --label price --features longitude,latitude --out prices.svg
  knn plot points.npy --cells --out cells.svg")]
#[command(mut_args(Reading::hide_text))]
pub struct Plot {
    /// The rows to draw, over the first two features that are numbers
    data: PathBuf,

    /// Where to write the picture
    #[arg(long, short, value_name = "FILE.svg")]
    out: PathBuf,

    /// Draw the cells of a kd-tree, in place of a model's answers. No label is assumed
    #[arg(long, conflicts_with_all = ["k", "radius", "metric", "weights", "scale"])]
    cells: bool,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    reading: Reading,

    /// The number of neighbours, or several to draw side by side
    #[arg(long, short, value_name = "LIST", default_value = "5", value_parser = ks)]
    #[arg(help_heading = "Model")]
    k: Ks,

    /// In place of k, take the rows at most R away after scaling
    #[arg(long, value_name = "R", conflicts_with = "k", value_parser = radius)]
    #[arg(help_heading = "Model")]
    radius: Option<f64>,

    #[command(flatten)]
    modelling: Modelling,
}

impl Plot {
    pub fn run(&self) -> anyhow::Result<()> {
        if self.k.0.len() > MOST_PANELS {
            return Err(usage(format_args!("a plot has room for {MOST_PANELS} values of k")));
        }
        files::check_picture(&self.out)?;
        files::check(self.labelling.labels.iter().chain([&self.data]), [&self.out])?;
        let selection = match self.cells && !self.labelling.is_given() {
            true => self.reading.selection(),
            false => self.labelling.selection(&self.reading),
        };
        let data = self.reading.dialect.table(&self.data)?.select(&selection)?.first_numbers(2)?;
        let data = data.for_metric(&self.modelling.metric);
        announce(&data);
        let svg = self.draw(data)?;
        files::write(&self.out, |out| out.write_all(svg.as_bytes()))?;
        note(format_args!("saved {}", self.out.display()));
        Ok(())
    }

    fn draw(&self, data: Dataset) -> anyhow::Result<String> {
        let (targets, titles) = (data.targets().ok().cloned(), data.feature_titles());
        ensure!(targets.as_ref().is_none_or(|all| all.width() == 1), "a plot shows one label");
        let (table, locator) = data.into_table::<f64>()?;
        let has_regions = targets.is_some() && !self.cells;
        let thinning = if has_regions { Thinning::Spaced } else { Thinning::Even };
        let titles = [0, 1].map(|at| titles[at].clone());
        let scatter = Scatter::new(&table, titles, targets.as_ref(), thinning)?;
        match targets.filter(|_| has_regions) {
            Some(targets) => self.regions(&scatter, (&table, &targets), &locator),
            None => cells(&scatter, &table, &locator),
        }
    }

    fn regions(
        &self,
        scatter: &Scatter,
        (table, targets): (&Table<f64>, &Targets),
        locator: &Locator,
    ) -> anyhow::Result<String> {
        let base = self.modelling.params::<f64>();
        let (metric, weights, scale) = (base.metric_name(), base.get_weights(), base.get_scale());
        let label = targets.name(0).unwrap_or_default();
        let heading = format!("{label}: metric {metric}, weights {weights}, scale {scale}");
        let mut map = Map::new(scatter, &heading, self.k.0.len());
        let pixels = Table::new(scatter.pixels(), table.schema().clone())?;
        let progress = Progress::new("Drawing");
        for (panel, &k) in self.k.0.iter().enumerate() {
            let params =
                self.radius.iter().fold(base.clone().k(k), |all, &radius| all.radius(radius));
            let model = params.fit(table, targets).map_err(|error| locator.locate(error))?;
            let mut answers = Predictions::new(targets, Detail::Answers);
            for block in model.predict_blocks(&pixels, Detail::Answers)? {
                answers.append(block?)?;
                let fraction = answers.len() as f64 / pixels.len() as f64;
                progress.set((panel as f64 + fraction) / self.k.0.len() as f64);
            }
            let title = self.radius.map_or(format!("k = {k}"), |radius| format!("radius {radius}"));
            map.regions(&title, &answers);
        }
        Ok(map.finish())
    }
}

fn cells(scatter: &Scatter, table: &Table<f64>, locator: &Locator) -> anyhow::Result<String> {
    let whole = table.cells().chunks(2).filter(|row| !row[0].is_nan() && !row[1].is_nan());
    let points = Points::new(whole.flatten().copied().collect(), 2)?;
    // With this many rows in a leaf, halving makes a complete tree.
    let leaf = points.len().div_ceil(1 << (points.len() / LEAF).max(1).ilog2().min(DEEPEST));
    let tree = BucketKdTree::build_with(&points, Euclidean, leaf, SplitRule::AxesInTurn);
    let mut map = Map::new(scatter, "The cells of a kd-tree", 1);
    let title = format!("axes in turn, at most {leaf} rows in a cell");
    map.cells(&title, tree.map_err(|error| locator.locate(error))?.splits());
    Ok(map.finish())
}
