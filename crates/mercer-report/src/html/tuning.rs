//! The page of `mercer tune --html`.

use mercer::select::Outcome;

use super::{Text, page};
use crate::heat_map::HeatMap;

/// `summary` is what the terminal shows beside its own heat maps.
pub fn tuning_page(data: &str, outcome: &Outcome, summary: &str) -> String {
    let mut body = String::new();
    for map in HeatMap::all(outcome) {
        let headings: String =
            map.columns.iter().map(|heading| format!("<th>{}</th>", Text(heading))).collect();
        let mut rows = format!("<tr><th>{}</th>{headings}</tr>", Text(&map.corner));
        for (heading, cells) in &map.rows {
            rows += &format!("<tr><th>{}</th>", Text(heading));
            for cell in cells {
                let (ink, class) = (
                    if cell.heat > 0.6 { "#fff" } else { "inherit" },
                    if cell.is_best { "best" } else { "" },
                );
                let style = format!("background:rgba(0,90,150,{:.2});color:{ink}", cell.heat);
                rows +=
                    &format!("<td class=\"{class}\" style=\"{style}\">{}</td>", Text(&cell.text));
            }
            rows += "</tr>\n";
        }
        body += &format!(
            "<section><h2>{}</h2><div class=\"scroll\"><table class=\"heat\">{rows}</table></div><p class=\"note\">{}</p></section>\n",
            Text(&map.title),
            Text(HeatMap::KEY)
        );
    }
    let lines: Vec<String> = summary.lines().map(|line| Text(line).to_string()).collect();
    page(
        &format!("The search on {data}"),
        &format!("{body}<section><pre>{}</pre></section>", lines.join("\n")),
    )
}
