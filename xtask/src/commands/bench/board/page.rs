//! A board as one HTML file, with no script and nothing to fetch.

use std::fmt::Write;

use analysis::board::Board;
use analysis::stats::geomean;

use crate::output::{Document, html_text, ratio};

const STYLE: &str = include_str!("page.css");
/// How many series colours the style sheet has.
const COLOURS: usize = 6;
/// The percentage of the chart's width that the longest bar may take on its side of the axis.
const LONGEST_BAR: f64 = 38.0;

pub fn whole(document: &Document) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Benchmark board</title>\n<style>\n{STYLE}</style>\n<main>\n{}</main>\n</html>\n",
        document.html()
    )
}

/// A bar for each ratio, on a logarithmic scale around 1, with the best task first.
pub fn chart(board: &Board) -> String {
    let mut tasks: Vec<_> = board
        .tasks
        .iter()
        .filter(|task| task.ratios().next().is_some())
        .collect();
    tasks.sort_by_cached_key(|task| {
        geomean(task.ratios().map(|(_, ratio)| ratio)).map(f64::to_bits)
    });
    let logs = tasks
        .iter()
        .flat_map(|task| task.ratios())
        .map(|(_, ratio)| ratio.log2().abs());
    let Some(widest) = logs.reduce(f64::max) else {
        return String::new();
    };
    let mut html = legend(board);
    for task in tasks {
        let _ = write!(
            html,
            "<div class=\"name\">{}</div><div class=\"bars\">",
            html_text(&board.name_of(task))
        );
        for (index, value) in task.ratios() {
            let side = if value < 1.0 { "faster" } else { "slower" };
            let width = value.log2().abs() / widest.max(1.0) * LONGEST_BAR;
            let _ = write!(
                html,
                "<div class=\"{side}\" title=\"{}\"><i class=\"c{}\" style=\"width:{width:.2}%\"></i>{}</div>",
                html_text(board.backends[index]),
                index % COLOURS,
                ratio(value)
            );
        }
        html.push_str("</div>\n");
    }
    html + "</div></figure>\n"
}

fn legend(board: &Board) -> String {
    let reference = html_text(board.reference());
    let mut html =
        format!("<figure><figcaption>Time over that of {reference}, on a logarithmic scale");
    for (index, backend) in board.contenders().iter().enumerate() {
        let _ = write!(
            html,
            "<span><i class=\"c{}\"></i>{}</span>",
            index % COLOURS,
            html_text(backend)
        );
    }
    html + "</figcaption>\n<div class=\"chart\"><div></div>\
            <div class=\"sides\"><span>← faster</span><span>slower →</span></div>\n"
}
