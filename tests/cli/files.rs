//! Protocols in ring files, through every command.

use crate::{Lab, number, project, records};

const COPY: &str = "protocol copy\nvar x: 0..2\nrule pass: x != left.x -> if chance(1/2) { x := left.x }\n\
                    legitimate all(x == left.x)\nmetric passes = moves pass\nclaim moves O(n^2)\n";

const OVERFLOWING: &str =
    "protocol over\nvar x: 0..2\nrule up: x == left.x -> x := x + 1\nlegitimate count(enabled) == 0\n";

fn gallery(file: &str) -> String {
    format!("'{}'", project("protocols").join(file).display())
}

#[test]
fn exact_gives_every_reference_row_and_run_agrees() {
    let lab = Lab::new();
    let reference = std::fs::read_to_string(project("tests/data/rings.csv")).unwrap();
    for row in records(&reference) {
        let what = format!(
            "{} -n {} --scheduler {} --start {}",
            gallery(&row["file"]),
            row["n"],
            row["scheduler"],
            row["start"]
        );
        let (exact, expected) = (number(&lab.table(&format!("exact {what}"))[0], "mean"), number(&row, "mean_steps"));
        assert!(exact == expected || (exact - expected).abs() < 1e-8, "{what}: {exact}");
        let sampled = &lab.table(&format!("run {what} --trials 2000 --max-steps 1000"))[0];
        if expected.is_finite() {
            assert!(
                (number(sampled, "mean") - expected).abs() <= 5.0 * number(sampled, "se") + 1e-8,
                "{what}: {sampled:?}"
            );
        } else {
            assert!(number(sampled, "censored") > 0.0, "{what}");
        }
    }
}

#[test]
fn the_gallery_has_its_worst_means() {
    let cases: [(&str, &[f64]); 11] = [
        ("dijkstra-3 -n 3..9 --scheduler worst:central", &[2.0, 10.0, 22.0, 39.0, 57.0, 79.0, 109.0]),
        // With a free choice between a processor's two rules they are 2, 7, 13, 21 and 31.
        ("dijkstra-4 -n 3..7 --scheduler worst:central", &[2.0, 6.0, 12.0, 20.0, 30.0]),
        ("labels -n 3..5 --scheduler worst:central", &[2.0, 42.0, 99.8]),
        ("labels-lazy -n 3,4 --scheduler worst", &[4.0, 84.0]),
        ("labels-bounded -n 3,4 --scheduler worst", &[4.507937, 63.25]),
        ("bgj-bounded -n 3 --scheduler worst", &[2.996094]),
        ("async-unison -n 3,4 --scheduler worst", &[6.0, 21.0]),
        ("mis -n 4..6 --scheduler worst:central", &[4.0, 5.0, 7.0]),
        ("burns-pachl -n 4 --scheduler central", &[f64::INFINITY]),
        ("bcd+privileges -n 3..5 --scheduler worst", &[2.0, 21.0, 11.916667]),
        ("bgj -n 3..5 --scheduler worst", &[2.0, 21.0, 11.916667]),
    ];
    for (what, expected) in cases {
        let rows = Lab::new().table(&format!("exact {what} --start worst"));
        let means =
            rows.iter().filter(|row| row["metric"] == "steps").map(|row| (number(row, "mean") * 1e6).round() / 1e6);
        assert_eq!(means.collect::<Vec<_>>(), expected, "{what}");
    }
}

#[test]
fn the_reconstructions_serve_as_their_sources_say() {
    let lap = |protocol: &str| {
        let row =
            &Lab::new().table(&format!("run {protocol} -n 5 --scheduler central --measure service --trials 3000"))[0];
        assert_eq!(row["censored"], "0");
        number(row, "max")
    };
    assert_eq!([lap("labels"), lap("labels-bounded")], [5.0, 10.0]);
    assert!(lap("labels-lazy") > 20.0);
    // A holder passes by its sixth turn, and a turn takes at most a lap of each of up to five deterministic tokens.
    assert!(lap("bgj-bounded") < lap("bgj") && lap("bgj-bounded") <= 5.0 * 6.0 * 25.0);
}

#[test]
fn every_gallery_file_is_listed_and_shown() {
    let lab = Lab::new();
    let listed = lab.table("list");
    for path in std::fs::read_dir(project("protocols")).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(lab.run(&format!("show {}", path.file_stem().unwrap().display())).0, text);
        let name = &lab.table(&format!("list '{}'", path.display()))[0]["name"];
        assert!(text.starts_with("# ") && listed.iter().any(|row| row["kind"] == "protocol" && row["name"] == *name));
    }
    lab.refuses("show bgj", "choose from herman, johnen");
}

#[test]
fn a_folder_refuses_edited_rules_and_takes_edited_comments() {
    let lab = Lab::new();
    lab.write("mine.ring", COPY);
    lab.run("run mine.ring -n 8 --trials 64 -o out");
    lab.write("mine.ring", format!("# A comment\r\n{}", COPY.replace(" != ", "\t≠ ").replace("n^2", "n^3")));
    assert_eq!(lab.table("run mine.ring -n 8 --trials 128 -o out")[0]["trials"], "128");
    let (summary, copy) = (lab.read("out/summary.csv"), lab.read("out/protocols/copy.ring"));
    assert!(copy.starts_with("# A comment\n") && lab.read("out/ringlab.json").contains("\"format\": 3"));

    lab.write("mine.ring", COPY.replace("1/2", "1/3"));
    lab.run("run mine.ring -n 9 --trials 8 -o other");
    for command in [
        "run mine.ring -n 8 -o out",
        "run mine.ring+privileges -n 9 -o out",
        "verify mine.ring -o out",
        "merge other -o out",
    ] {
        lab.refuses(command, "different rules");
    }
    assert_eq!((lab.read("out/summary.csv"), lab.read("out/protocols/copy.ring")), (summary, copy));
}

#[test]
fn a_folder_is_resumed_merged_fitted_and_traced_without_the_file() {
    let lab = Lab::new();
    lab.write("a b/mine.ring", COPY);
    let run = "run 'a b/mine.ring' -n 4..64:x2 --scheduler central --profile";
    lab.run(&format!("{run} --trials 200 -o whole"));
    lab.run(&format!("{run} --trials 200 --shard 0/2 -o first"));
    lab.run(&format!("{run} --trials 200 --shard 1/2 -o second"));
    lab.run(&format!("{run} --trials 64 -o resumed"));
    assert!(lab.run(&format!("{run} -o big --slurm 4")).0.contains("mine.ring"));
    std::fs::remove_file(lab.path("a b/mine.ring")).unwrap();

    lab.run("merge first second -o merged");
    lab.run(&format!("{run} --trials 128 -o resumed"));
    lab.run("run copy -n 4..64:x2 --scheduler central --profile --trials 200 -o resumed");
    for file in ["summary.csv", "profile.csv", "protocols/copy.ring"] {
        assert_eq!(
            [lab.read(&format!("merged/{file}")), lab.read(&format!("resumed/{file}"))],
            [(); 2].map(|()| lab.read(&format!("whole/{file}")))
        );
    }
    for data in ["merged", "merged/summary.csv"] {
        assert_eq!(lab.table(&format!("fit {data} --metric moves"))[0]["claim"], "n^2");
    }
    lab.run("report merged");
    let row = &records(&lab.read("merged/summary.csv"))[0];
    let traced =
        lab.table(&format!("trace merged/protocols/copy.ring -n 4 --scheduler central --trial {}", row["max_trial"]));
    assert_eq!(traced[0]["steps"], row["max"]);
    lab.refuses("run other.ring -n 4 -o resumed", "cannot read other.ring");
}

#[test]
fn starts_parameters_and_the_search_work_on_a_file() {
    let lab = Lab::new();
    let herman = gallery("herman.ring");
    assert_eq!(lab.table(&format!("run {herman}:P=.30 -n 5"))[0]["protocol"], "my-herman:p=0.3");
    assert_eq!(lab.table("run my-herman:p=2/6+privileges -n 5")[0]["protocol"], "my-herman+privileges:p=1/3");
    lab.refuses(&format!("run {herman} -n 4"), "the ring must be odd; the next size that it takes is 5");
    lab.refuses(&format!("run {herman}:p=2 -n 5"), "the probability here is 2");
    lab.refuses("run unison -n 9 --measure service", "a legitimate ring here has 9");
    // Its token goes to and fro for ever.
    assert_eq!(lab.table("run dijkstra-3 -n 200 --measure service --trials 3")[0]["stuck"], "3");
    lab.write("right.ring", COPY.replace("all(x == left.x)", "all(x == right.x)"));
    lab.run("run right.ring+privileges -n 5 --max-steps 100");
    lab.refuses("run mis+privileges -n 5", "reads only its left neighbour");

    lab.run("worst dijkstra-3 -n 5 --scheduler central --budget 2e5 -o start.txt");
    let found = number(&lab.table("exact dijkstra-3 -n 5 --scheduler central --start file:start.txt")[0], "mean");
    assert!((5.6..5.875).contains(&found), "{found}");
    lab.write("start.txt", "0 1 3 0 0");
    lab.refuses("run dijkstra-3 -n 5 --start file:start.txt", "with x in 0..2");
}

#[test]
fn a_value_out_of_range_stops_every_command_and_is_never_stored() {
    let lab = Lab::new();
    lab.write("over.ring", OVERFLOWING);
    let message = "rule up sets x to 3, outside its range 0..2, where left.x = 2, x = 2 and n = 9\n --> over.ring:3:25";
    for command in ["run over.ring -n 9 -o out", "exact over.ring -n 9", "worst over.ring -n 9 --budget 1e4"] {
        lab.refuses(command, message);
    }
    lab.write("over.ring", OVERFLOWING.replace("x + 1", "(x + random(1..2)) mod 3"));
    // The folder cannot tell that the first run is over.
    lab.refuses("run over.ring -n 9 -o out", "different rules");
    assert!(!lab.path("out/summary.csv").exists());
}

#[test]
fn run_and_exact_warn_of_a_legitimate_set_that_is_not_closed() {
    let lab = Lab::new();
    // Too many states to list, and a flaw that only a larger ring has.
    lab.write(
        "wide.ring",
        "protocol wide var x: 0..999 rule true -> x := random(0..999) legitimate count(x < 500) > 1",
    );
    lab.write(
        "late.ring",
        "protocol late var x: 0..3 rule x > 0 -> x := 0 rule n == 10 -> x := 1 legitimate all(x == 0)",
    );
    for command in ["run burns-pachl -n 7", "exact burns-pachl -n 5", "run wide.ring -n 20", "exact late.ring -n 10"] {
        assert!(lab.run(command).1.contains("not closed"), "{command}");
    }
    for command in ["run labels -n 7 --scheduler central", "exact burns-pachl -n 3", "exact late.ring -n 9"] {
        assert_eq!(lab.run(&format!("{command} --format csv")).1.matches("warning").count(), 0, "{command}");
    }
    assert!(lab.run("run mis -n 99").1.contains("does not always converge"));
}

#[test]
fn verify_takes_a_file_from_its_rules_to_a_verdict() {
    let lab = Lab::new();
    let herman = std::fs::read_to_string(project("protocols/herman.ring")).unwrap();
    let verdict = |claim: &str| {
        lab.write(
            "mine.ring",
            herman.replace("n^2", claim).replace("n mod 2 == 1", "n mod 2 == 1 and (n < 8 or n > 18)"),
        );
        let (status, stdout, _) = lab.output("verify mine.ring --seconds 3 -o out --format csv");
        let rows = records(&stdout);
        assert!(
            rows[0]["id"] == "range/synchronous/3"
                && rows[..rows.len() - 1].iter().all(|row| row["verdict"] == "holds")
        );
        (status, rows[rows.len() - 1]["verdict"].clone())
    };
    assert_eq!([verdict("n^3"), verdict("n")], [(Some(0), "loose".into()), (Some(1), "exceeded".into())]);
    let page = lab.read("out/report.html");
    assert!(page.contains("Checks") && page.contains("exceeded") && page.contains("<svg"));

    lab.write("over.ring", OVERFLOWING);
    let (status, stdout, stderr) = lab.output("verify over.ring");
    assert!(status == Some(1) && stdout.contains("fails  range") && stderr.contains("nothing is measured"), "{stderr}");
}

#[test]
fn verify_fails_where_it_has_verified_nothing() {
    let lab = Lab::new();
    let verify = |rest: &str| {
        lab.write("wide.ring", format!("protocol wide var x: 0..999 claim steps O(n) {rest}"));
        lab.output("verify wide.ring --seconds 1 --scheduler central --format csv")
    };
    let (status, stdout, stderr) = verify("rule x == left.x -> skip legitimate all(x == left.x)");
    assert!(
        status == Some(1)
            && stdout.contains("is stuck")
            && stdout.ends_with(",fails\n")
            && stderr.contains("trials were stuck"),
        "{stderr}"
    );
    let (status, _, stderr) = verify("rule true -> x := random(0..999) legitimate count(x < 500) > 1");
    assert!(status == Some(1) && stderr.contains("not closed"), "{stderr}");
    let (status, _, stderr) = verify("rule x > 0 -> if chance(n / 4) { x := 0 } legitimate all(x == 0)");
    assert!(status == Some(2) && stderr.contains("the probability here is 1.25"), "{stderr}");
}

#[test]
fn exact_leaves_out_a_count_of_moves_where_the_ring_may_never_converge() {
    let lab = Lab::new();
    lab.write("once.ring", "protocol once var x: 0..2 rule A: x == 2 -> x := 0 legitimate all(x == 0) metric twos = moves A start two { x := 2 }");
    let twos = |start: &str| {
        lab.table(&format!("exact once.ring -n 3 --start {start}")).into_iter().find(|row| row["metric"] == "twos")
    };
    assert_eq!((twos("two").map(|row| number(&row, "mean")), twos("random")), (Some(3.0), None));
}

#[test]
fn a_stored_folder_of_a_ring_file_resumes_and_its_trials_are_made_again() {
    let faults = "--measure availability --window 400 --faults corrupt:0.01,loss:0.002";
    let cases = [
        ("format-2-ring", "stored", "--start random,faults:2 --scheduler central,synchronous".to_owned()),
        ("format-2-faults", "relay", format!("--start one --scheduler synchronous,delay:3 {faults}")),
    ];
    for (folder, name, what) in cases {
        let (lab, stored) = (Lab::new(), project("tests/data").join(folder));
        assert!(lab.shell(&format!("cp -r '{}' old", stored.display())).status().unwrap().success());
        let summary = lab.read("old/summary.csv");
        let means =
            |csv: &str| records(csv).iter().map(|row| [row["metric"].clone(), row["mean"].clone()]).collect::<Vec<_>>();
        lab.run(&format!("run old/protocols/{name}.ring -n 5,70 {what} --trials 4 -o new"));
        assert_eq!(means(&lab.read("new/summary.csv")), means(&summary));
        let resumed = lab.table(&format!("run {name} -n 5,70 {what} --trials 6 -o old"));
        assert!(resumed.iter().all(|row| row["trials"] == "6"));
    }
}

#[test]
fn the_profile_of_a_trial_on_a_cycle_follows_it_to_the_limit() {
    let lab = Lab::new();
    lab.write("clock.ring", "protocol clock var x: 0..4 rule true -> x := (x + 1) mod 5 let One = x == 1 show One legitimate false start zero { x := 0 }");
    let rows = lab.table("run clock.ring -n 9 --start zero --trials 2 --max-steps 2^40 --profile");
    let expected = |row: &crate::Record| if row["step"].parse::<u64>().unwrap() % 5 == 1 { 9.0 } else { 0.0 };
    assert!(rows.len() == 81 && rows.iter().all(|row| number(row, "mean") == expected(row)), "{rows:?}");
}

#[test]
fn a_probability_may_be_any_constant_and_the_quick_check_ends_under_long_delays() {
    let lab = Lab::with_data("rings");
    let row = lab.table("exact patient.ring -n 3 --scheduler central").remove(0);
    // Half the processors are at 0 on average, and a move leaves it with probability 8/27.
    assert!((number(&row, "mean") - 1.5 * 27.0 / 8.0).abs() < 1e-9, "{row:?}");
    assert_eq!(lab.table("run patient.ring -n 16")[0]["censored"], "0");
    assert_eq!(lab.table("run hurried.ring -n 32 --scheduler delay:70 --trials 2 --max-steps 9")[0]["censored"], "2");
}
