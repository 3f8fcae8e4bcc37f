//! `trace`, `run --profile` and `report`.

use crate::{Lab, number, records};

#[test]
fn trace_replays_the_longest_trial_of_any_protocol_and_saves_its_start() {
    let lab = Lab::new();
    for protocol in lab.table("list").iter().filter(|row| row["kind"] == "protocol").map(|row| &row["name"]) {
        let folder = format!("{protocol}-out");
        let row = lab.table(&format!("run {protocol} -n 9 --seed 3 --trials 200 --raw -o {folder}")).remove(0);
        let trial = format!("trace {protocol} -n 9 --seed 3 --trial {}", row["max_trial"]);
        let traced = lab.table(&format!("{trial} --save-start start.txt -o counts.csv --force")).remove(0);
        let mut stored = records(&lab.read(&format!("{folder}/trials.csv"))).remove(number(&row, "max_trial") as usize);
        stored.remove("flaw");
        assert_eq!(traced, stored);
        assert_eq!(lab.table(&format!("{trial} --start file:start.txt"))[0]["steps"], row["max"]);
        if traced["censored"] == "0" {
            let counts = &records(&lab.read("counts.csv"))[number(&row, "max") as usize];
            let tokens = ["tokens", "envelopes", "Token"].iter().find_map(|name| counts.get(*name));
            assert!(tokens.is_none_or(|tokens| tokens == "1"), "{protocol}");
            let text = lab.run(&trial).0;
            assert!(
                text.lines()
                    .find(|line| line.ends_with("<- legitimate"))
                    .unwrap()
                    .trim_start()
                    .starts_with(&row["max"])
            );
        }
    }
}

#[test]
fn diagrams_have_a_fixed_size_and_never_replace_a_file_unasked() {
    let lab = Lab::new();
    for case in [
        "higham-myers -n 2",
        "higham-myers -n 1500",
        "johnen -n 101 --scheduler central --follow",
        "attrition -n 9 --start empty",
    ] {
        lab.run(&format!("trace {case} -o a.png --force"));
        let png = std::fs::read(lab.path("a.png")).unwrap();
        let size = |at: usize| u32::from_be_bytes(png[at..at + 4].try_into().unwrap());
        assert!(png.starts_with(b"\x89PNG") && size(16) < 1800 && size(20) <= 1720, "{case}");
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let depth = reader.next_frame(&mut pixels).unwrap().color_type.samples();
        // The frame and the text are grey, so colour is the diagram's own.
        let coloured = pixels.chunks(depth).filter(|pixel| pixel[0].abs_diff(pixel[2]) > 30).count();
        assert!(coloured > 1000, "{case}: {coloured}");
    }
    lab.run("trace johnen -n 9 -o a.svg");
    assert!(
        ["privileges", "legitimate from step", "xmlns:xlink", " xlink:href="]
            .iter()
            .all(|word| lab.read("a.svg").contains(word))
    );
    lab.refuses("trace johnen -n 9 -o a.svg", "--force");
    lab.refuses("trace johnen -n 9 -o a.pdf", ".png, .svg or .csv");
    lab.refuses("trace higham-myers -n 1e5 -o b.png", "--steps");
    lab.refuses("trace johnen -n 1000001 -o b.png", "too large to trace");
}

#[test]
fn a_diagram_colours_by_a_variable_and_marks_a_cycle() {
    let lab = Lab::new();
    let picture = |arguments: &str| {
        lab.run(&format!("trace {arguments} -o a.svg --force"));
        lab.read("a.svg")
    };
    // All of a unison are always enabled, so it is coloured unasked.
    assert!(picture("unison -n 20").contains(">c:<") && picture("unison -n 20") == picture("unison -n 20 --colour c"));
    assert!(picture("my-johnen -n 9").contains(">Token<") && picture("my-johnen -n 9 --color mr").contains(">mr:<"));
    assert!(
        picture("mis -n 20").contains("a cycle: step") && !picture("mis -n 20 --scheduler central").contains("cycle")
    );
    assert!(!picture("dijkstra -n 20 --start full --max-steps 2").contains("cycle"));
    lab.refuses("trace unison -n 9 --colour x -o b.png", "choose from c");
    lab.refuses("trace johnen -n 9 --colour c -o b.png", "only a ring file");
}

#[test]
fn a_profile_is_the_mean_of_the_traces_and_merges_like_any_result() {
    let (lab, case) = (Lab::new(), "higham-myers -n 70");
    lab.run(&format!("run {case} --trials 5 --profile -o whole"));
    let traces = [0, 1, 2, 3, 4].map(|trial| {
        lab.run(&format!("trace {case} --trial {trial} --steps 2048 -o {trial}.csv"));
        records(&lab.read(&format!("{trial}.csv")))
    });
    let profile = records(&lab.read("whole/profile.csv"));
    for row in &profile {
        let sum: f64 = traces.iter().map(|trace| number(&trace[number(row, "step") as usize], &row["metric"])).sum();
        assert_eq!(sum / 5.0, number(row, "mean"), "{row:?}");
    }
    assert_eq!(lab.table(&format!("run {case} --trials 5 --profile")), profile);
    (0..2).for_each(|shard| drop(lab.run(&format!("run {case} --trials 5 --profile --shard {shard}/2 -o s{shard}"))));
    lab.run("merge s0 s1 -o merged");
    assert_eq!(lab.read("merged/profile.csv"), lab.read("whole/profile.csv"));
}

#[test]
fn a_stuck_trial_goes_on_in_its_profile_and_its_trace_shows_the_beginning() {
    let (lab, case) = (Lab::new(), "attrition -n 40");
    assert_eq!(lab.table(&format!("trace {case} -o trace.csv"))[0]["censored"], "1");
    let trace = records(&lab.read("trace.csv"));
    assert!(trace.len() == 401 && trace[0]["producers"] != trace[400]["producers"]);
    for row in lab.table(&format!("run {case} --trials 1 --profile")) {
        assert_eq!(row["mean"], trace[(number(&row, "step") as usize).min(400)][&row["metric"]], "{row:?}");
    }
    lab.run(&format!("trace {case} --max-steps 1000 -o longer.csv"));
    assert_eq!(records(&lab.read("longer.csv")).len(), 1001);
}

#[test]
fn a_report_has_its_figures_even_for_odd_results() {
    let lab = Lab::new();
    let cases = [
        "-n 2^3..2^8 --profile",
        "-n 8",
        "-n 8,9 --trials 1 --profile",
        "-n 4..8 --start settled --profile",
        "-n 2^3..2^8 --max-steps 200",
    ];
    for (k, case) in cases.iter().enumerate() {
        lab.run(&format!("run higham-myers {case} -o {k}"));
        assert_eq!(lab.run(&format!("report {k}")).0, format!("{k}/report.html\n"));
        let page = lab.read(&format!("{k}/report.html"));
        let files = std::fs::read_dir(lab.path(&format!("{k}/figures"))).unwrap().count();
        assert!(
            files >= 4 && page.matches("<svg").count() == files && !page.contains("NaN") && !page.contains("inf,"),
            "{case}"
        );
        assert_eq!(
            (page.contains("hollow"), page.contains("mean count")),
            (case.contains("max-steps"), case.contains("profile"))
        );
        assert_eq!(page.contains(">share of trials<"), case.contains("settled") || case.contains("trials 1"), "{case}");
        assert!(!page.contains("src=") && !page.contains("href=\"http"));
    }
    // A published folder keeps only its tables, and gives the same page.
    let page = lab.read("0/report.html");
    std::fs::remove_dir_all(lab.path("0/journal")).unwrap();
    lab.run("report 0");
    assert_eq!(lab.read("0/report.html"), page);
}

#[test]
fn names_from_a_file_stay_text_and_other_files_stay_untouched() {
    let lab = Lab::new();
    let rows = (4..12).map(|k| format!("\"=cmd|<script>&\"\"../x\",{},{},1\n", 1 << k, 5 << k));
    lab.write("mine.csv", format!("protocol,n,mean,se\n{}", rows.collect::<String>()));
    assert_eq!(lab.table("fit mine.csv")[0]["protocol"], "'=cmd|<script>&\"../x");
    lab.run("report mine.csv");
    for file in ["report.html", "figures/cmd-script-x-growth.svg"] {
        let text = lab.read(&format!("mine-report/{file}"));
        assert!(text.contains("&#60;script&#62;&#38;&#34;") && !text.contains("<script"));
    }
    lab.write("site/report.html", "mine");
    lab.refuses("report mine.csv -o site", "not from ringlab");
    assert_eq!(lab.read("site/report.html"), "mine");
}

#[test]
fn a_trace_ends_at_its_limit_however_many_states_the_ring_has() {
    assert_eq!(Lab::with_data("rings").table("trace coin.ring -n 100 --max-steps 10")[0]["steps"], "10");
}
