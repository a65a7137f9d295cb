//! What the model claimed, against what was so.

use mercer::Class;
use mercer::internal::overview::{Bin, Calibration, Claim};

use super::words::class;
use crate::html::chart::{Axis, Chart};
use crate::html::{colour, figure};
use crate::number::plain;

/// `second` is the second class, if there are classes. One bin makes no curve.
pub fn of(calibration: &Calibration, second: Option<&Class>) -> Option<String> {
    let Calibration { claim, bins } = calibration;
    if bins.len() < 2 {
        return None;
    }
    let second = second.map(class).unwrap_or_default();
    let (across, up) = match claim {
        Claim::Probability => {
            (format!("probability of {second}"), format!("share that are {second}"))
        }
        Claim::Score => ("score".into(), format!("share that are {second}")),
        Claim::Confidence => {
            ("probability of the predicted class".into(), "share that are right".into())
        }
        Claim::Lead => ("lead over the next best class".into(), "share that are right".into()),
        Claim::Estimate => ("mean estimate".into(), "mean label".into()),
        Claim::Level => ("level of the intervals".into(), "share of labels inside".into()),
    };
    let column = |of: fn(&Bin) -> f64| Vec::from_iter(bins.iter().map(of));
    let (x, lower, upper) =
        (column(|bin| bin.x), column(|bin| bin.interval[0]), column(|bin| bin.interval[1]));
    let (x_values, y_values) = match claim {
        Claim::Probability | Claim::Confidence | Claim::Level => (vec![0.0, 1.0], vec![0.0, 1.0]),
        Claim::Score | Claim::Lead => (x.clone(), vec![0.0, 1.0]),
        Claim::Estimate => ([&x[..], &lower, &upper].concat(), [&x[..], &lower, &upper].concat()),
    };
    let mut chart =
        Chart::new(Axis::over(&across, x_values).padded(), Axis::over(&up, y_values).padded());
    chart.band(&x, [&lower, &upper], colour(0));
    chart.line(bins.iter().map(|bin| (bin.x, bin.y)), colour(0), false);
    bins.iter().for_each(|bin| chart.dot((bin.x, bin.y), colour(0), true));
    let reading = match calibration.error() {
        Some(error) => {
            chart.guide(chart.x.range.map(|end| (end, end)));
            format!(
                "A calibrated model follows the dashed line, and this one is {} from it on average.",
                plain(error, 2)
            )
        }
        None => "The model gives no probabilities, so this shows what a score is worth.".into(),
    };
    let dots = match claim {
        Claim::Level => format!("Each dot is of {} rows", bins[0].rows),
        _ => format!(
            "Each dot is about {} rows",
            bins.iter().map(|bin| bin.rows).sum::<usize>() / bins.len()
        ),
    };
    Some(figure(
        "Calibration",
        &chart.svg(),
        &[],
        &format!("{reading} {dots}, and the band is 95%."),
    ))
}
