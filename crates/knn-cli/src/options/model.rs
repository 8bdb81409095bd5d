use std::num::NonZeroUsize;

use clap::Args;
use clap::builder::ArgPredicate;
use knn_eval::model::predict::Threshold;
use knn_eval::{
    Average, BuiltinMetric, ClassWeights, Float, IndexKind, Params, Scale, TiedRows, Ties, Weights,
};

use super::values::{Named, named, radius};

pub fn indexes() -> Named<IndexKind> {
    named(&IndexKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>())
}

#[derive(Args)]
#[command(next_help_heading = "Distance")]
pub struct Distance {
    /// How far apart two rows are [default: euclidean]
    #[arg(long, value_parser = named::<BuiltinMetric>(BuiltinMetric::NAMES))]
    #[arg(default_value_if("text", ArgPredicate::IsPresent, "cosine"))]
    pub metric: Option<BuiltinMetric>,

    /// The search structure, which changes the speed and never an answer [default: auto]
    #[arg(long, value_parser = indexes())]
    pub index: Option<IndexKind>,
}

impl Distance {
    pub fn metric(&self) -> BuiltinMetric {
        self.metric.clone().unwrap_or_default()
    }

    pub fn index(&self) -> IndexKind {
        self.index.unwrap_or_default()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Neighborhood {
    /// The number of neighbours
    #[arg(long, short, value_name = "N", default_value = "5")]
    k: NonZeroUsize,

    /// In place of k, take the rows at most R away after scaling; 0 takes exact matches only
    #[arg(long, value_name = "R", conflicts_with = "k", value_parser = radius)]
    #[arg(allow_negative_numbers = true)]
    radius: Option<f64>,
}

impl Neighborhood {
    pub fn apply<T: Float>(&self, params: Params<T>) -> Params<T> {
        self.radius.into_iter().fold(params.k(self.k.get()), Params::radius)
    }
}

/// The settings of which `tune` takes no list.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Voting {
    /// Which class wins a tied vote
    #[arg(long, default_value_t, value_parser = named::<Ties>(Ties::NAMES))]
    ties: Ties,

    /// Whether rows that are tied with the k-th share its place, or the first of them count
    #[arg(long, default_value_t, value_parser = named::<TiedRows>(TiedRows::NAMES))]
    tied_rows: TiedRows,

    /// How much each class counts
    #[arg(long, default_value_t, value_name = "WEIGHTS")]
    #[arg(value_parser = named::<ClassWeights>(ClassWeights::NAMES))]
    class_weights: ClassWeights,

    /// With two classes, predict the rarer one, or CLASS, from this share of the vote on
    #[arg(long, value_name = "[CLASS=]SHARE")]
    threshold: Option<Threshold>,

    /// How a regression combines its neighbours' numbers [default: mean; tune also tries linear]
    #[arg(long, value_parser = named::<Average>(Average::NAMES))]
    pub average: Option<Average>,

    /// The search structure, which changes the speed and never an answer
    #[arg(long, default_value_t, value_parser = indexes())]
    index: IndexKind,
}

impl Voting {
    pub fn params<T: Float>(&self) -> Params<T> {
        let params = Params::new().ties(self.ties).class_weights(self.class_weights.clone());
        let params = params.tied_rows(self.tied_rows).average(self.average.unwrap_or_default());
        self.threshold.clone().into_iter().fold(params.index(self.index), Params::threshold)
    }
}

/// All of a model's settings but its neighbourhood.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Modelling {
    /// How far apart two rows are
    #[arg(long, default_value_t, value_parser = named::<BuiltinMetric>(BuiltinMetric::NAMES))]
    #[arg(default_value_if("text", ArgPredicate::IsPresent, "cosine"))]
    pub metric: BuiltinMetric,

    /// How much each neighbour counts by its distance
    #[arg(long, default_value_t, value_parser = named::<Weights>(Weights::NAMES))]
    weights: Weights,

    /// How columns are brought to one size [default: minmax under Minkowski and squared-euclidean, else none]
    #[arg(long, value_parser = named::<Scale>(Scale::NAMES))]
    scale: Option<Scale>,

    #[command(flatten)]
    voting: Voting,
}

impl Modelling {
    pub fn params<T: Float>(&self) -> Params<T> {
        let params = self.voting.params().metric(self.metric.clone()).weights(self.weights.clone());
        self.scale.into_iter().fold(params, Params::scale)
    }
}
