//! Axes, lines and bands in SVG.

use super::Text;
use crate::number::Significant;

/// The plotting area within a drawing of 340 × 250.
const LEFT: f64 = 56.0;
const TOP: f64 = 10.0;
pub const WIDTH: f64 = 272.0;
pub const HEIGHT: f64 = 200.0;
/// A cloud of more dots would only make the page heavy.
const MOST_IN_CLOUD: usize = 600;

pub struct Axis {
    name: String,
    pub range: [f64; 2],
    is_logarithmic: bool,
}

impl Axis {
    /// Wide enough for the finite values.
    pub fn over(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        let finite = values.into_iter().filter(|value| value.is_finite());
        let range = match finite.fold([f64::MAX, f64::MIN], widen) {
            [low, high] if low > high => [0.0, 1.0],
            [low, high] if low == high => {
                [low - 0.5 * low.abs().max(1.0), high + 0.5 * high.abs().max(1.0)]
            }
            range => range,
        };
        Self { name: name.into(), range, is_logarithmic: false }
    }

    /// The values are above zero.
    pub fn logarithmic(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { is_logarithmic: true, ..Self::over(name, values.into_iter().map(f64::log10)) }
    }

    pub fn padded(self) -> Self {
        let [low, high] = self.range;
        let margin = 0.05 * high - 0.05 * low;
        Self { range: [low - margin, high + margin], ..self }
    }

    /// From 0 to 1 along the axis.
    fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0)
    }

    fn ticks(&self) -> Vec<f64> {
        let [low, high] = self.range;
        let rough = (high - low) / 5.0;
        let unit = 10f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|size| size * unit).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(unit).max(if self.is_logarithmic { 1.0 } else { 0.0 });
        let ticks = (0..7).map(|at| ((low / step).ceil() + f64::from(at)) * step + 0.0);
        let ticks = ticks.filter(|&tick| tick <= high + 1e-9 * step);
        ticks.map(|tick| if self.is_logarithmic { 10f64.powf(tick) } else { tick }).collect()
    }
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    marks: String,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: String::new() }
    }

    pub fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (LEFT + WIDTH * self.x.share(x), TOP + HEIGHT * (1.0 - self.y.share(y)))
    }

    fn path(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let placed = points
            .into_iter()
            .map(|point| self.place(point))
            .filter(|at| (at.0 + at.1).is_finite());
        placed.map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
    }

    pub fn add(&mut self, mark: &str) {
        self.marks += mark;
    }

    pub fn line(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        is_dashed: bool,
    ) {
        let (points, dashes) = (self.path(points), if is_dashed { "4 3" } else { "none" });
        self.add(&format!(
            "<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"1.8\" stroke-dasharray=\"{dashes}\"/>"
        ));
    }

    /// A dashed line to compare the others with.
    pub fn guide(&mut self, ends: [(f64, f64); 2]) {
        self.line(ends, "#8a93a5", true);
    }

    /// Faint dots for the points, or for an even sample of many.
    pub fn cloud(&mut self, points: &[(f64, f64)], colour: &str) {
        let dot = |&point: &(f64, f64)| {
            let (x, y) = self.place(point);
            format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.2\"/>")
        };
        let step = points.len().div_ceil(MOST_IN_CLOUD).max(1);
        let dots: String = points.iter().step_by(step).map(dot).collect();
        self.add(&format!("<g fill=\"{colour}\" fill-opacity=\"0.5\">{dots}</g>"));
    }

    pub fn band(&mut self, x: &[f64], [lower, upper]: [&[f64]; 2], colour: &str) {
        let side = |values: &[f64]| x.iter().copied().zip(values.to_vec()).collect::<Vec<_>>();
        let points = self.path(side(lower).into_iter().chain(side(upper).into_iter().rev()));
        self.add(&format!("<polygon points=\"{points}\" fill=\"{colour}\" opacity=\"0.16\"/>"));
    }

    /// A ringed dot stands out.
    pub fn dot(&mut self, point: (f64, f64), colour: &str, is_ringed: bool) {
        let (x, y) = self.place(point);
        let look = if is_ringed {
            "r=\"2.7\" stroke=\"currentColor\" stroke-width=\"0.9\""
        } else {
            "r=\"1.9\""
        };
        self.add(&format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" fill=\"{colour}\" {look}/>"));
    }

    pub fn svg(&self) -> String {
        let (right, bottom, mut frame) = (LEFT + WIDTH, TOP + HEIGHT, String::new());
        for tick in self.x.ticks() {
            let (x, label) = (LEFT + WIDTH * self.x.share(tick), Significant(tick, 6));
            frame += &format!(
                "<path d=\"M{x:.1} {TOP}V{bottom}\" class=\"grid\"/><text x=\"{x:.1}\" y=\"225\" text-anchor=\"middle\">{label}</text>"
            );
        }
        // A label must leave room for the axis's name.
        let is_long = |tick: f64| Significant(tick, 6).to_string().len() > 5;
        let has_long = self.y.ticks().into_iter().any(is_long);
        for tick in self.y.ticks() {
            let y = bottom - HEIGHT * self.y.share(tick);
            let label = match is_long(tick) || (has_long && tick.abs() >= 1e3) {
                true => format!("{:e}", tick as f32),
                false => Significant(tick, 6).to_string(),
            };
            frame += &format!(
                "<path d=\"M{LEFT} {y:.1}H{right}\" class=\"grid\"/><text x=\"52\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{label}</text>"
            );
        }
        let (across, up) = (Text(&self.x.name), Text(&self.y.name));
        format!(
            "<svg viewBox=\"0 0 340 250\" role=\"img\" aria-label=\"{up} against {across}\">{frame}{}\
             <path d=\"M{LEFT} {TOP}V{bottom}H{right}\" fill=\"none\" stroke=\"#98a1b2\"/>\
             <text x=\"192\" y=\"244\" text-anchor=\"middle\">{across}</text>\
             <text transform=\"translate(11 110) rotate(-90)\" text-anchor=\"middle\">{up}</text></svg>",
            self.marks
        )
    }
}
