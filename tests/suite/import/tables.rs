//! A user's own tables.

use serde_json::json;

use super::{cases, with_screens};

const CLEAN: &str = "id,image,instruction,left,top,width,height,kind
pay,a.png,\"Pay, now\",20.5,10,40,30,button
café,a.png,Menü,100,50,20,10,link
";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let sandbox = with_screens(&["a.png"]);
    let import = |saved: &[u8]| {
        sandbox.write("t.csv", saved);
        sandbox.bench("import table t.csv --box-units pixels --out out").exits(0);
        cases(&sandbox)
    };
    let clean = import(CLEAN.as_bytes());
    assert_eq!(clean[0]["box"], json!([102.5, 100.0, 302.5, 400.0]));
    assert_eq!((&clean[0]["instruction"], &clean[1]["tags"]), (&json!("Pay, now"), &json!({"kind": "link"})));
    let european = "sep=;\nLabels, May;;;\n\nID;Image;Instruction;Left;Top;Width;Height;Kind;\n\
        pay ;.\\a.png;Pay, now;20,5;10;40;30;button;\n;;;;;;;;\ncafé;a.png;Menü;100;50;20;10;link \n";
    let tabs = european.replace(';', "\t").replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json_lines = r#"{"id": "pay", "image": "a.png", "instruction": "Pay, now", "box": {"left": 20.5, "top": 10, "width": 40, "height": 30}, "tags": {"kind": "button"}}

        {"id": "café", "image": "a.png", "instruction": "Menü", "box": {"left": "100", "top": 50, "width": 20, "height": 10}, "tags": {"kind": "link"}}"#;
    let padded = CLEAN.replace(',', ", ").replace("Pay,  now", "Pay, now");
    let joined = format!("\u{feff}{}\n\n", CLEAN.replace("\ncafé", "\n\u{feff}café"));
    assert_eq!(import(&utf16), clean);
    for saved in [european, json_lines, &padded, &joined, &format!("```csv\n{CLEAN}```\n")] {
        assert_eq!(import(saved.as_bytes()), clean, "{saved}");
    }
    assert_eq!(
        import(CLEAN.replace("Pay, now", "Pay\n\"\"now\"\"").as_bytes())[0]["instruction"],
        "Pay\n\"now\""
    );
}

#[test]
fn a_point_that_may_group_thousands_needs_another_cell_to_vouch_for_it() {
    let sandbox = with_screens(&["a.png"]);
    let import = |right: &str| {
        sandbox.write("t.csv", format!("image;instruction;x1;y1;x2;y2\na.png;Pay;1.250;1;{right};9\n"));
        sandbox.bench("import table t.csv --box-units pixels --out out")
    };
    import("90").exits(2).says("the separator in `1.250` could mark thousands");
    import("90.5").exits(0);
    assert_eq!(cases(&sandbox)[0]["box"][0], 6.25);
}

#[test]
fn free_text_does_not_decide_how_numbers_are_read() {
    let sandbox = with_screens(&["a.png"]);
    let import = |saved: &str| {
        sandbox.write("t.csv", saved);
        sandbox.bench("import table t.csv --box-units pixels --out out")
    };
    let header = "id,image,instruction,version,x1,y1,x2,y2";
    import(&format!("{header}\n\"1,5\",a.png,\"150,15\",\"2,5\",1.250,1,90,9\n")).exits(0);
    assert_eq!(cases(&sandbox)[0]["box"][0], 6.25);
    for mark in [',', '.'] {
        let row = "1_5;a.png;150_15;2_5;1_250;1;90;9".replace('_', &mark.to_string());
        import(&format!("{}\n{row}\n", header.replace(',', ";"))).exits(2).says("could mark thousands");
    }
}

#[test]
fn a_doubtful_tag_is_pointed_out_and_a_doubtful_mark_is_not_clean() {
    let sandbox = with_screens(&["a.png"]);
    sandbox.write("t.csv", "image,defect,app\na.png,-,Mail\na.png,,mail\na.png,?,Shop\n");
    sandbox
        .bench("import table t.csv --skip-faulty --out out")
        .exits(0)
        .says("separate groups: `Mail` and `mail` of app")
        .says("t.csv:4: `t_2`: `?` is not a category");
    assert_eq!(cases(&sandbox).len(), 2);
}

#[test]
fn a_form_that_cannot_be_told_is_asked_for() {
    let sandbox = with_screens(&["a.png"]);
    sandbox.write("t.csv", "Shot,Task,Where\na.png,Pay,\"[20, 10, 40, 30]\"\n");
    let import = |flags: &str| sandbox.bench(&format!("import table t.csv --out out {flags}"));
    import("").exits(2).says("its columns are shot, task, where").says("--image");
    import("--image Shott").exits(2).says("did you mean `shot`?");
    let columns = "--image Shot --instruction Task --box Where";
    import(columns).exits(2).says("add --box-form");
    import(&format!("{columns} --box-form xywh")).exits(2).says("add --box-units");
    import(&format!("{columns} --box-form cxcywh --box-units grid")).exits(0);
    assert_eq!(cases(&sandbox)[0]["box"], json!([0.0, -5.0, 40.0, 25.0]));
}

#[test]
fn pixels_are_told_by_numbers_past_the_grid() {
    let sandbox = with_screens(&[]);
    sandbox.write("t.csv", "image,image_size,instruction,x1,y1,x2,y2\na.png,2000x1000,Pay,1500,10,1600,30\n");
    sandbox.bench("import table t.csv --out out").exits(0);
    assert_eq!(cases(&sandbox)[0]["box"], json!([750.0, 10.0, 800.0, 30.0]));
}

#[test]
fn one_table_can_hold_all_three_tracks() {
    let sandbox = with_screens(&["a.png"]);
    sandbox.write(
        "t.csv",
        "track,image,instruction,present,defect,box\nGrounding,a.png,Pay,,,0.1 0.1 0.2 0.2\ngrounding,a.png,Gone,,,\n\
         presence,a.png,Pay,TRUE,,\npresence,a.png,Gone,no,,\ndefect,a.png,,,Low contrast,0.1 0.1 0.2 0.2\ndefect,a.png,,,none,\n",
    );
    sandbox.bench("import table t.csv --box-form xyxy --out out").exits(0).says("it is not there\": t_1");
    let cases = cases(&sandbox);
    assert_eq!((&cases[2]["present"], &cases[3]["present"]), (&json!(true), &json!(false)));
    assert_eq!((&cases[4]["defect"], cases[5].get("defect")), (&json!("low_contrast"), Some(&json!(null))));
    assert_eq!(sandbox.json("out/corpus.json")["categories"].as_object().unwrap().len(), 6);
}

#[test]
fn a_user_defines_their_own_categories() {
    let sandbox = with_screens(&["a.png"]);
    sandbox.write("t.csv", "image,defect\na.png,typo\na.png,Tpyo\na.png,\n");
    sandbox.bench("import table t.csv --out out").exits(0).says("no --category defines: typo, Tpyo");
    let defined = "import table t.csv --category typo=Misspelt --out out";
    sandbox
        .bench(defined)
        .exits(2)
        .says("t.csv:3: `t_1`: no --category defines `Tpyo`; did you mean `typo`?");
    sandbox.bench(&format!("{defined} --skip-faulty")).exits(0);
    assert_eq!(sandbox.json("out/corpus.json")["categories"], json!({"typo": "Misspelt"}));
}

#[test]
fn what_is_ambiguous_or_broken_names_its_line() {
    let sandbox = with_screens(&["a.png"]);
    for (rows, message) in [
        (
            "\n\na.png,1,1,\"1,234\",9,Pay",
            "t.csv:4: `t_0`: the box: the separator in `1,234` could mark thousands",
        ),
        ("a.png,1,1,9,9,Pay, now", "t.csv:2: `t_0`: it has more cells than the header"),
        ("a.png,1,1,9,,Pay", "number 4 of 4 is missing"),
        ("a.png,0,0,0,0,Pay", "smaller than a pixel"),
        ("a.png,1,1,9,9,", "it has no instruction"),
        ("a.png,1,1,9,9,\"Pay\na.png,1,1,9,9,Back\n", "t.csv:2: a quote is opened and never closed"),
        ("a.png,1,1,9,9,\"Pay\na.png,1,1,9,9,\"Back\"\na.png,1,1,9,9,Up", "t.csv:2: a quote is opened"),
        ("", "a table with no rows"),
    ] {
        sandbox.write("t.csv", format!("image,x1,y1,x2,y2,instruction\n{rows}"));
        sandbox.bench("import table t.csv --box-units pixels --out out").exits(2).says(message);
    }
}

#[test]
fn no_spelling_of_yes_or_no_becomes_a_category() {
    let sandbox = with_screens(&["a.png"]);
    sandbox.write("t.csv", "image,defect\na.png,N\na.png,0.0\na.png,Pass\na.png,Y\na.png,1.0\n");
    sandbox.bench("import table t.csv --skip-faulty --out out").exits(0).says("`Y` is not a category");
    assert_eq!(Vec::from_iter(cases(&sandbox).iter().map(|case| case["defect"].is_null())), [true; 3]);
}
