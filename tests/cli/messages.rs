//! Ring files that pass messages, and delays.

use crate::{Lab, Record, number, project, records};

fn known(file: &str) -> Vec<Record> {
    records(&std::fs::read_to_string(project(&format!("tests/data/{file}"))).unwrap())
}

#[test]
fn higham_and_myers_file_has_their_exact_values() {
    let (lab, known) = (Lab::new(), known("exact.csv"));
    let solved = lab.table("exact my-higham-myers -n 2..4 --start random,full,producers");
    let sampled = lab.table("run my-higham-myers -n 2..4 --start random,full,producers --trials 1e4");
    assert_eq!((solved.len(), sampled.len()), (27, 27));
    for (rows, is_solved) in [(solved, true), (sampled, false)] {
        for row in rows {
            let is_alike = |k: &&Record| {
                k["protocol"] == "higham-myers" && ["n", "start", "metric"].iter().all(|c| k[*c] == row[*c])
            };
            let known = known.iter().find(is_alike).unwrap();
            let band = if is_solved { 1e-9 } else { 5.0 * number(known, "sd") / 100.0 };
            assert!((number(&row, "mean") - number(known, "mean")).abs() <= band, "{row:?}");
            assert!(!is_solved || (number(&row, "sd") - number(known, "sd")).abs() <= band, "{row:?}");
        }
    }
    assert!(lab.table("check my-higham-myers -n 2,3").iter().all(|row| row["verdict"] == "holds"));
}

#[test]
fn means_under_delays_are_those_of_another_simulator() {
    let lab = Lab::new();
    for known in known("delay.csv").chunks(3) {
        let [scheduler, start, n] = ["scheduler", "start", "n"].map(|column| &known[0][column]);
        for protocol in ["higham-myers-async", "my-higham-myers"] {
            let trials = 200_000 / n.parse::<u64>().unwrap();
            let rows =
                lab.table(&format!("run {protocol} -n {n} --start {start} --scheduler {scheduler} --trials {trials}"));
            for (row, known) in rows.iter().zip(known) {
                let band = 5.0 * number(row, "se").hypot(number(known, "se"));
                assert!(
                    row["metric"] == known["metric"] && (number(row, "mean") - number(known, "mean")).abs() <= band,
                    "{row:?}"
                );
            }
        }
    }
}

#[test]
fn chang_and_roberts_send_n_times_the_harmonic_number() {
    let lab = Lab::new();
    let expected = |n: u32| (1..=n).map(|k| f64::from(n) / f64::from(k)).sum::<f64>();
    let sampled = &lab.table("run chang-roberts -n 1000 --trials 400")[1];
    assert!((number(sampled, "mean") - expected(1000)).abs() <= 5.0 * number(sampled, "se"), "{sampled:?}");
    assert!((number(&lab.table("exact chang-roberts -n 5")[1], "mean") - expected(5)).abs() < 1e-9);

    lab.run("run chang-roberts -n 2^3..2^11 --trials 1000 -o out");
    let fit = &lab.table("fit out --metric messages")[0];
    assert_eq!([&fit["law"], &fit["verdict"]], ["n log n", "tight"]);
    assert!(number(fit, "constant_low") <= 1.0 && 1.0 <= number(fit, "constant_high"), "{fit:?}");

    lab.run("check chang-roberts -n 4 --start random");
}

#[test]
fn what_does_not_admit_delays_says_so() {
    let lab = Lab::new();
    lab.write("rigid.ring", lab.run("show chang-roberts").0 + "scheduler synchronous");
    lab.refuses("run higham-myers -n 8 --scheduler delay:2", "only on a synchronous ring");
    lab.refuses("run rigid.ring -n 8 --scheduler delay:2", "only on a synchronous ring");
    lab.refuses("run johnen -n 8 --scheduler delay:2", "sends no messages");
    lab.refuses("run chang-roberts -n 8 --scheduler central", "synchronous or delay:D");
    lab.refuses("run chang-roberts -n 8 --scheduler delay:0", "from 1 to 1e5");
    lab.refuses("run higham-myers-async -n 1e6 --scheduler delay:1e4", "below 2^31");
    lab.refuses("run my-higham-myers -n 1e6 --scheduler delay:1e4", "under delay:10000");
    lab.refuses("run chang-roberts+privileges -n 8", "privileges");
    lab.refuses("exact higham-myers-async -n 2 --scheduler delay:2", "sample it with `run`");
    lab.refuses("check chang-roberts -n 2 --scheduler delay:2", "sample it with `run`");
}

#[test]
fn a_time_out_that_is_too_short_gives_no_mean() {
    let lab = Lab::new();
    for command in ["run", "worst"] {
        lab.refuses(&format!("{command} higham-myers-async:timeout=3 -n 8 --scheduler delay:4"), "no last disturbance");
    }
    assert!(lab.run("trace higham-myers-async:timeout=3 -n 4 --scheduler delay:4").0.contains("no last disturbance"));

    // Of a file, that is found by trying.
    lab.write("hasty.ring", lab.run("show higham-myers").0.replace("n * delay", "n * min(delay, 3)"));
    assert!(lab.run("run hasty.ring -n 8 --scheduler delay:4 --trials 10").1.contains("is no stabilization"));
    assert!(!lab.run("run hasty.ring -n 8 --scheduler delay:3 --trials 10").1.contains("is no stabilization"));
}

#[test]
fn a_check_shows_a_deadlock_behind_a_timer_that_has_no_rule() {
    let lab = Lab::new();
    lab.write("t.ring", "protocol t var x: bool timer clock: 2 message on clock x -> clock := 1 legitimate all(x)");
    assert!(lab.output("check t.ring -n 2").1.contains("[false/0 false/0] is not legitimate, and nothing can happen"));
}

#[test]
fn steps_in_which_nothing_happens_cost_nothing() {
    let lab = Lab::new();
    let text = "protocol t var done: bool timer clock: 4e9 message on clock -> done := true legitimate all(done) \
                start random { done := false; clock := 4e9 }";
    lab.write("t.ring", text);
    let steps = &lab.table("run t.ring -n 1000 --trials 5")[0];
    assert_eq!([&steps["mean"], &steps["se"]], ["4000000000", "0"]);
    let available = &lab.table("run t.ring -n 1000 --trials 5 --measure availability --window 1e15")[0];
    assert_eq!([&available["max"], &available["se"]], ["999996000000001", "0"]);
}

#[test]
fn a_saved_start_replays_its_trial() {
    let lab = Lab::new();
    lab.write("bare.ring", "protocol bare message on message -> if chance(0.9) { send } legitimate messages == 0");
    for protocol in ["my-higham-myers", "higham-myers-async", "bare.ring"] {
        let trace = format!("trace {protocol} -n 9 --scheduler delay:3 --trial 4");
        let first = lab.table(&format!("{trace} --save-start start.txt --force")).swap_remove(0);
        let again = lab.table(&format!("{trace} --start file:start.txt")).swap_remove(0);
        assert!(first["steps"] != "0" && ["steps", "messages"].iter().all(|metric| first[*metric] == again[*metric]));
    }
    lab.write("start.txt", "true/9>true/false/1 false/false/0");
    lab.refuses("run my-higham-myers -n 2 --start file:start.txt", "a message is flip/hops");
}
