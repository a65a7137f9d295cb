//! The page of a search.

use mercer::select::Outcome;

use super::{Text, page, preformatted};
use crate::heat_map::{Cell, HeatMap};
use crate::report::Report;

/// Above this, a cell is too dark for dark text.
const DARK: f64 = 0.6;

/// `data` names the rows, and the `summary` follows the heat maps.
pub fn tuning_page(data: &str, outcome: &Outcome, summary: &Report) -> String {
    let maps: String = HeatMap::all(outcome).iter().map(section).collect();
    let body = format!("{maps}<section>{}</section>", preformatted(summary));
    page(&format!("The search on {data}"), &body)
}

fn section(map: &HeatMap) -> String {
    let headings: String =
        map.columns.iter().map(|heading| format!("<th>{}</th>", Text(heading))).collect();
    let mut rows = format!("<tr><th>{}</th>{headings}</tr>", Text(&map.corner));
    for (heading, cells) in &map.rows {
        let cells: String = cells.iter().map(cell).collect();
        rows += &format!("<tr><th>{}</th>{cells}</tr>\n", Text(heading));
    }
    format!(
        "<section><h2>{}</h2><div class=\"scroll\"><table class=\"heat\">{rows}</table></div><p class=\"note\">{}</p></section>\n",
        Text(&map.title),
        Text(HeatMap::KEY)
    )
}

fn cell(cell: &Cell) -> String {
    let ink = if cell.heat > DARK { "#fff" } else { "inherit" };
    let class = if cell.is_best { "best" } else { "" };
    let style = format!("background:rgba(0,90,150,{:.2});color:{ink}", cell.heat);
    format!("<td class=\"{class}\" style=\"{style}\">{}</td>", Text(&cell.text))
}
