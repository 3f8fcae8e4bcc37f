//! Faults that keep coming, and availability.

use crate::{Lab, number, project, records};

const SWEEP: &str =
    "run higham-myers -n 8,16 --measure availability --window 500 --faults corrupt:0.1,corrupt:0.002,loss:1e-3";

#[test]
fn sampled_availability_is_the_exact_one() {
    let lab = Lab::new();
    for known in records(&std::fs::read_to_string(project("tests/data/availability.csv")).unwrap()) {
        let [file, n, scheduler, faults, window] =
            ["file", "n", "scheduler", "faults", "window"].map(|column| &known[column]);
        lab.write(file, lab.run(&format!("show {file}")).0);
        let flags =
            format!("-n {n} --scheduler {scheduler} --measure availability --faults {faults} --window {window}");
        let row = &lab.table(&format!("run {file} {flags} --trials 2e4"))[0];
        assert_eq!([&row["metric"], &row["faults"], &row["window"]], ["legitimate_steps", faults, window]);
        assert!(
            (number(row, "mean") - number(&known, "mean_legitimate_steps")).abs() <= 5.0 * number(row, "se"),
            "{row:?}"
        );
    }
}

#[test]
fn a_lone_message_lasts_as_long_as_its_losses_say() {
    let lab = Lab::new();
    lab.write(
        "one.ring",
        "protocol one message on message -> send legitimate messages == 1 start random { if i == 0 { send } }",
    );
    let rows =
        lab.table("run one.ring -n 5 --measure availability --window 1e4 --faults none,loss:0.02,loss:1 --trials 1e4");
    assert_eq!([&rows[0]["mean"], &rows[0]["se"], &rows[2]["mean"]], ["10000", "0", "0"]);
    assert!((number(&rows[1], "mean") - 49.0).abs() <= 5.0 * number(&rows[1], "se"), "{rows:?}");
}

#[test]
fn the_interval_of_a_ring_that_is_seldom_struck_leans_down_and_ends_at_the_window() {
    let lab = Lab::new();
    let run = "run higham-myers -n 16 --start settled --measure availability --window 1e5 --trials 300";
    let rows = lab.table(&format!("{run} --faults corrupt:1e-12,corrupt:2e-7"));
    assert!(number(&rows[0], "ci_high") == 1e5 && number(&rows[0], "ci_low") < 1e5, "{rows:?}");
    let [low, mean, high] = ["ci_low", "mean", "ci_high"].map(|column| number(&rows[1], column));
    assert!(mean - low > 2.0 * (high - mean) && number(&rows[1], "trials_needed") > 300.0, "{rows:?}");
}

#[test]
fn shards_and_resumed_runs_give_the_tables_of_one_run() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 40 --raw -o whole"));
    lab.run(&format!("{SWEEP} --trials 13 --raw -o resumed"));
    lab.run(&format!("{SWEEP} --trials 40 --raw -o resumed"));
    (0..3).for_each(|shard| drop(lab.run(&format!("{SWEEP} --trials 40 --raw --shard {shard}/3 -o part{shard}"))));
    lab.run("merge part0 part1 part2 -o merged");
    for table in ["summary.csv", "histogram.csv", "trials.csv"] {
        let [whole, resumed, merged] =
            ["whole", "resumed", "merged"].map(|folder| lab.read(&format!("{folder}/{table}")));
        assert!(
            whole == resumed && whole == merged && whole.lines().next().unwrap().ends_with(",faults,window"),
            "{table}"
        );
    }
    let faults: Vec<String> = records(&lab.read("whole/summary.csv")).iter().map(|row| row["faults"].clone()).collect();
    assert_eq!([&faults[1], &faults[2]], ["corrupt:0.002,loss:0.001", "corrupt:0.1,loss:0.001"]);
    assert!(lab.read("whole/ringlab.json").contains("\"format\": 3"));

    // Other windows and other measures share the folder.
    lab.run(&format!("{} --trials 5 -o whole", SWEEP.replace("500", "600")));
    lab.run("run higham-myers -n 8 --trials 5 -o whole");
    assert_eq!(records(&lab.read("whole/summary.csv")).len(), 4 + 4 + 3);
}

#[test]
fn a_trace_has_the_faults_and_the_outcome_of_its_trial() {
    let lab = Lab::new();
    for ring in [
        "higham-myers -n 8 --faults corrupt:0.02,loss:0.01",
        "colouring -n 8 --scheduler central --faults corrupt:0.05",
    ] {
        let flags = format!("{ring} --measure availability --window 300");
        let row = &lab.table(&format!("run {flags} --trials 9"))[0];
        let trace = format!("trace {flags} --trial {} --force", row["max_trial"]);
        assert_eq!(lab.table(&format!("{trace} -o counts.csv"))[0]["legitimate_steps"], row["max"]);
        let counts = records(&lab.read("counts.csv"));
        let sum = |column| counts[1..].iter().map(|step| number(step, column)).sum::<f64>();
        assert_eq!((counts.len(), sum("legitimate")), (301, number(row, "max")));

        let text = lab.run(&trace).0;
        assert!(
            sum("faults") > 0.0
                && (text.matches("was corrupted").count() + text.matches("was lost").count()) as f64 == sum("faults")
        );
        lab.run(&format!("{trace} -o trial.svg"));
        assert!(lab.read("trial.svg").contains(">corrupted<"));
    }
}

#[test]
fn the_report_plots_availability_against_the_rate() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 40 --raw -o out"));
    for (data, folder) in
        [("out", "out"), ("out/summary.csv", "out/summary-report"), ("out/trials.csv", "out/trials-report")]
    {
        assert!(!lab.run(&format!("report {data}")).1.contains("pooled"));
        let figure = lab.read(&format!("{folder}/figures/higham-myers-availability.svg"));
        assert!(
            ["corruptions per step", "n = 8", "n = 16", "loss:0.001"].iter().all(|text| figure.contains(text)),
            "{data}"
        );
        assert_eq!(std::fs::read_dir(lab.path(&format!("{folder}/figures"))).unwrap().count(), 1);
    }
}

#[test]
fn what_has_no_meaning_under_faults_is_refused() {
    let lab = Lab::new();
    let cases = [
        ("run herman -n 7 --faults corrupt:0.1", "--measure availability"),
        ("trace herman -n 7 --faults corrupt:0.1 --measure service", "--measure availability"),
        ("run herman -n 7 --window 9", "--measure availability"),
        ("run herman -n 7 --measure availability", "--window"),
        ("run herman -n 7 --measure availability --window 0", "from 1"),
    ];
    cases.iter().for_each(|(command, words)| lab.refuses(command, words));
    let cases = [
        ("run herman --faults loss:0.1", "sends no messages"),
        ("run herman --faults corrupt:2", "from 1e-12 to 1"),
        ("run herman --faults corrupt:nan", "from 1e-12 to 1"),
        ("run herman --faults corrupt:0,5", "unknown fault `5`"),
        ("run herman --faults crash:0.1", "corrupt:0.01"),
        ("run herman --max-steps 5", "leave out --max-steps"),
        ("run herman --profile", "--profile"),
        ("run johnen --scheduler worst", "says nothing of availability"),
        ("worst herman", "compare starts"),
        ("trace herman --faults corrupt:0.1,corrupt:0.2", "one rate"),
    ];
    cases
        .iter()
        .for_each(|(command, words)| lab.refuses(&format!("{command} -n 5 --measure availability --window 9"), words));
}

#[test]
fn sweeps_of_two_kinds_of_fault_get_a_figure_each() {
    let lab = Lab::new();
    for faults in ["corrupt:0.001,corrupt:0.1", "loss:0.002,loss:0.2"] {
        lab.run(&format!("run higham-myers -n 8 --measure availability --window 500 --faults {faults} -o out"));
    }
    lab.run("report out");
    let [corrupt, loss] = ["", "-2"].map(|end| lab.read(&format!("out/figures/higham-myers-availability{end}.svg")));
    assert!(corrupt.contains("corruptions per step") && !corrupt.contains("loss:"));
    assert!(loss.contains("share of messages lost") && !loss.contains("corrupt:"));
}
