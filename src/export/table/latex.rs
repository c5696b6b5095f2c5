//! A table in LaTeX, with the rules of the booktabs package.

use super::Table;

pub fn lay_out(table: &Table) -> String {
    let groups = table.groups();
    let row = |cells: Vec<String>| format!(r"{} \\", cells.join(" & "));
    let mut lines = vec![
        format!("% {}", escaped(&table.caption())),
        format!(r"\begin{{tabular}}{{l{}}}", "r".repeat(groups.len() + table.totals().len())),
        r"\toprule".into(),
    ];
    // Every tag but the last spans the groups that share its value.
    for level in 0..table.tags.len().saturating_sub(1) {
        let (mut cells, mut rules, mut column) = (vec![String::new()], String::new(), 2);
        for span in groups.chunk_by(|a, b| a[..=level] == b[..=level]) {
            cells.push(format!(r"\multicolumn{{{}}}{{c}}{{{}}}", span.len(), escaped(&span[0][level])));
            rules += &format!(r"\cmidrule(lr){{{column}-{}}}", column + span.len() - 1);
            column += span.len();
        }
        lines.extend([row(cells), rules]);
    }
    let innermost = groups.iter().filter_map(|group| group.last()).map(String::as_str);
    let header = ["Route"].into_iter().chain(innermost).chain(table.totals());
    lines.push(row(header.map(escaped).collect()));
    for part in [table.figures(), table.counts()] {
        lines.push(r"\midrule".into());
        lines.extend(part.iter().map(|cells| row(cells.iter().map(|cell| escaped(cell)).collect())));
    }
    lines.extend([r"\bottomrule".into(), r"\end{tabular}".into()]);
    lines.extend(table.footnotes().map(|note| format!(r"\par {}", escaped(&note))));
    lines.join("\n")
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{c}"),
        // After `\\` or a rule, these would begin its argument.
        '[' | '*' => format!("{{{c}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${c}$"),
        '†' => r"\dag{}".into(),
        '–' => "--".into(),
        '×' => r"$\times$".into(),
        '≥' => r"$\geq$".into(),
        '\n' => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}
