//! `bench table`.

use super::{points, score, with_corpus};
use crate::support::{Sandbox, Server};

/// Right on both text cases and one of two icons on the web, and on the text case in R&D.
fn scored() -> Sandbox {
    let sandbox = with_corpus();
    score(&sandbox, &points(&[0, 1, 2, 4]), "--coordinates pixels").exits(0);
    sandbox
}

#[test]
fn markdown_labels_both_means_and_counts_a_case_in_each_of_its_groups() {
    let table = scored().bench("table results/mine --by platform").exits(0).stdout;
    let expected = r"Point hit (%) on the grounding track of corpus, by platform.

| Route  | R\&D |  web | Mean over cases | Mean over groups |
| ------ | ---: | ---: | --------------: | ---------------: |
| mine   | 50.0 | 66.7 |            66.7 |             58.3 |
| Trials |    2 |    6 |               6 |                  |
";
    assert_eq!(table, expected);
}

#[test]
fn latex_spans_the_outer_tag() {
    let table = scored().bench("table results/mine --by platform,kind --format latex").exits(0).stdout;
    let expected = r"% Point hit (\%) on the grounding track of corpus, by platform and kind.
\begin{tabular}{lrrrrrr}
\toprule
 & \multicolumn{2}{c}{R\&D} & \multicolumn{2}{c}{web} \\
\cmidrule(lr){2-3}\cmidrule(lr){4-5}
Route & icon & text & icon & text & Mean over cases & Mean over groups \\
\midrule
mine & 0.0 & 100.0 & 33.3 & 100.0 & 66.7 & 58.3 \\
\midrule
Trials & 1 & 1 & 3 & 3 & 6 &  \\
\bottomrule
\end{tabular}
";
    assert_eq!(table, expected);
}

#[test]
fn intervals_cost_and_further_metrics_are_added_on_request() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(24);
    let server = Server::start(|request| request.hit());
    sandbox.edition("corpus", &(server.route("m", "openai-chat") + "price = { input = 2, output = 0 }"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    sandbox
        .bench("table results/e --metric point_hit,mean_iou --intervals --cost --format latex")
        .exits(0)
        .says(r"Route & Mean over cases & Cost per 1,000 \\")
        .says(r"m & 100.0 (73.1--100.0) & \$2.00 \\")
        .says(r"Mean IoU (\%) on the grounding track of corpus, with 95\% intervals.");
    sandbox
        .bench("table results/e --format csv")
        .exits(0)
        .says(",24,24,24,true,2,e,corpus,m,false,0,true,\n");
    sandbox.bench("table results/e --metric cost_usd").exits(2).says("add --cost");
    sandbox.bench("run --edition e.toml --no-report --limit 4").exits(0);
    sandbox.bench("table results/e").exits(0).says("† m: On a part of the corpus.");
}

#[test]
fn csv_has_counts_and_intervals() {
    let sandbox = scored();
    sandbox.write("table.csv", sandbox.bench("table results/mine --by kind --format csv").exits(0).stdout);
    let rows = sandbox.csv("table.csv");
    let shown =
        |row: &crate::support::Row| ["scope", "kind", "correct", "retained"].map(|key| &*row[key]).join(" ");
    let expected = ["group icon 1 3", "group text 3 3", "mean_over_cases  4 6", "mean_over_groups   "];
    assert_eq!(rows.iter().map(shown).collect::<Vec<_>>(), expected);
    let share = |key: &str| rows[0][key].parse::<f64>().unwrap();
    assert!(share("low") < share("value") && share("value") == 1.0 / 3.0 && share("value") < share("high"));
}

#[test]
fn runs_share_a_table_and_an_incomplete_row_is_marked() {
    let sandbox = scored();
    sandbox.write("part.jsonl", format!("{}\n", points(&[0])[0]));
    sandbox.bench("score --corpus corpus --predictions part.jsonl --name part --coordinates pixels").exits(3);
    sandbox
        .bench("table results/mine results/part --by kind")
        .exits(0)
        .says("| part †         |  n/a | 100.0 |           100.0 |              n/a |")
        .says("† part: Not comparable: 1 of 6 trials were answered.");
    let latex = |runs: &str| sandbox.bench(&format!("table {runs} --by kind --format latex")).exits(0);
    latex("results/part").says(r"Trials & 0 & 1 & 1 &");
    latex("results/part results/mine")
        .says("\\midrule\nTrials & 3 & 3 & 6 &  \\\\\nTrials of part & 0 & 1 & 1 &  \\\\\n\\bottomrule");
    assert!(sandbox.read("reports/part/models/part.html").contains("text (1 of 3)"));
    sandbox.bench("table results/mine --by platfrom").exits(2).says("did you mean `platform`?");
    sandbox.bench("table results/mine --metric mean-iou").exits(2).says("did you mean `mean_iou`?");
    sandbox.bench("table results/mine --track defect").exits(2).says("no track");
}

#[test]
fn a_suite_and_a_sweep_keep_the_editions_order_and_labels() {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    std::fs::rename(sandbox.path("corpus"), sandbox.path("small")).unwrap();
    sandbox.numbered_corpus(48);
    let server = Server::start(|request| {
        if request.model() == "late" || request.number().is_multiple_of(4) {
            request.hit()
        } else {
            request.miss()
        }
    });
    let sweep = "label = 'Ours'\nsweep = { model = ['late', 'early'], temperature = [0.5] }";
    let routes = [server.route("plain", "openai-chat"), server.route("mine", "openai-chat")].concat();
    let suite = "corpora = { Z = 'corpus', A = 'small' }\nroutes = ['plain', 'mine']";
    sandbox.write("e.toml", format!("{suite}\n{routes}{sweep}"));
    sandbox.bench("run --edition e.toml").exits(0);
    sandbox.bench("table results/e-A results/e-Z --by corpus --digits 0").exits(0).says(
        "| Route                               |       Z |       A |
| ----------------------------------- | ------: | ------: |
| plain                               |      25 |    *25* |
| Ours (model=late, temperature=0.5)  | **100** | **100** |
| Ours (model=early, temperature=0.5) |      25 |    *25* |",
    );
    sandbox.bench("table results/e-Z --by model --digits 0").exits(0).says(
        "| Route                  | (not swept) |    late | early |
| ---------------------- | ----------: | ------: | ----: |
| plain                  |          25 |       – |     – |
| Ours (temperature=0.5) |           – | **100** |    25 |",
    );
    sandbox.bench("table results/e-Z --by modle").exits(2).says("did you mean `model`?");
    assert!(sandbox.read("reports/e/downloads/table.md").contains("|         Z |         A |"));
}

#[test]
fn a_tag_keeps_its_name_when_a_column_of_the_csv_has_it_too() {
    let sandbox = with_corpus();
    let cases = sandbox.read("corpus/cases.jsonl").replace("\"platform\"", "\"route\"");
    sandbox.write("corpus/cases.jsonl", cases.replace("\"kind\"", "\"value\""));
    score(&sandbox, &points(&[0]), "--coordinates pixels").exits(0);
    let table = sandbox.bench("table results/mine --by route,value --format csv").exits(0).stdout;
    assert!(table.starts_with("bench_route,track,metric,scope,route,value,bench_value,low,"), "{table}");
}
