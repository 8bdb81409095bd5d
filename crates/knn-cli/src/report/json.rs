//! A report for programs.

use knn_eval::{Evaluation, Score, Task};
use serde_json::{Map, Value, json};

use super::{Report, label};

impl Report<'_> {
    pub fn json(&self) -> Value {
        let evaluation = self.evaluation;
        let mut scores = Score::all_for(evaluation.task());
        scores.push(self.score.clone());
        if evaluation.task() == Task::Classify {
            scores.push(Score::AveragePrecision(None));
        }
        let each = |evaluation: &Evaluation, value: fn(&Evaluation, &Score) -> Option<f64>| {
            let entry =
                |score: &Score| (score.to_string(), json!(value(evaluation, &self.settled(score))));
            Value::Object(scores.iter().map(entry).collect::<Map<_, _>>())
        };
        let (mut object, folds) =
            (each(evaluation, Evaluation::score), evaluation.fold_scores(self.score));
        object["label"] = label(evaluation.truths()).into();
        object["task"] = evaluation.task().to_string().into();
        object["rows"] = evaluation.rows().len().into();
        object["unanswered"] = evaluation.unanswered().into();
        object["copies"] = evaluation.copies().into();
        let others = (evaluation.copies() > 0).then(|| evaluation.without_copies().ok()).flatten();
        object["without_copies"] = others.map(|others| each(&others, Evaluation::score)).into();
        object["baseline"] = each(evaluation, Evaluation::baseline);
        object["folds"] = json!({
            "score": self.score.to_string(),
            "each": folds.folds,
            "mean": folds.mean,
            "spread": folds.spread,
        });
        if let Some(coverage) = evaluation.coverage() {
            object["interval"] = json!({ "level": Evaluation::LEVEL, "coverage": coverage });
        }
        if let Some(errors) = evaluation.errors() {
            object["errors"] = errors.into();
            let positive = evaluation.positive_class(self.score);
            object["positive_class"] = positive.map(ToString::to_string).into();
        }
        if let Some(confusion) = evaluation.confusion() {
            let cells = confusion.cells().map(|(truth, predicted, rows)| {
                json!({ "true": truth.to_string(), "predicted": predicted.to_string(), "rows": rows })
            });
            let classes =
                confusion.classes().iter().zip(confusion.per_class()).map(|(class, its)| {
                    json!({
                        "class": class.to_string(),
                        "rows": its.rows,
                        "precision": its.precision(),
                        "recall": its.recall(),
                        "f1": its.f1(),
                    })
                });
            (object["confusion"], object["classes"]) = (cells.collect(), classes.collect());
        }
        object
    }
}
