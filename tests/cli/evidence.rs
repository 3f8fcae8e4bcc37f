//! Evidence against a protocol reaches the verdict, the exit status and the stored results.

use crate::{Lab, number, records};

#[test]
fn a_stuck_or_endless_trial_fails_verify_with_a_replay() {
    let lab = Lab::with_data("rings");
    for (file, ending) in [("somestuck", "stuck"), ("livelock", "censored")] {
        let (status, stdout, _) = lab.output(&format!("verify {file}.ring --scheduler synchronous --seconds 3"));
        assert!(status == Some(1) && stdout.contains("fails  convergence"), "{stdout}");
        assert!(!stdout.contains("tight") && !stdout.contains("the bound holds"), "{stdout}");
        let replay = stdout.lines().find_map(|line| line.trim().strip_prefix("ringlab ")).unwrap();
        assert!(lab.run(replay).0.contains(ending), "{replay}");
    }
}

#[test]
fn verify_begins_at_the_smallest_ring_that_a_file_takes() {
    let lab = Lab::new();
    let rules = "var x: 0..1 rule x == 1 -> x := 0 legitimate all(x == 0) claim steps O(n^2)";
    lab.write("large.ring", format!("protocol large require n >= 70 {rules}"));
    assert!(lab.run("verify large.ring --seconds 1 --scheduler central").0.contains("sizes from 70 to"));
}

#[test]
fn a_stuck_trial_exceeds_every_threshold_and_ends_a_run_to_a_precision() {
    let lab = Lab::with_data("rings");
    let tail = lab.table("run deadlock.ring -n 9 --trials 1e5 --tail 1e6").remove(0);
    // Each of nine processors is caught with probability 1/10,000.
    assert!((number(&tail, "exceeding") - 90.0).abs() < 5.0 * 90f64.sqrt() && tail["unresolved"] == "0", "{tail:?}");
    let row = lab.table("run deadlock.ring -n 9 --precision 1%").remove(0);
    assert!(number(&row, "stuck") > 0.0 && number(&row, "trials") < 1e5, "{row:?}");
}

#[test]
fn a_flaw_is_in_the_rows_of_shards_merges_fits_and_reports() {
    let lab = Lab::new();
    let rules = "legitimate all(x == 0) claim steps O(n) scheduler central";
    lab.write("sound.ring", format!("protocol sound var x: 0..1 rule x == 1 -> x := 0 {rules}"));
    lab.write("leaky.ring", format!("protocol leaky var x: 0..1 rule x == 1 or n == 3 -> x := 1 - x {rules}"));
    for shard in 0..2 {
        let rows = lab.table(&format!("run leaky.ring,sound.ring -n 2^3..2^9 --shard {shard}/2 --raw -o {shard}"));
        assert!(rows.iter().all(|row| row["flaw"].contains("closure") == (row["protocol"] == "leaky")));
    }
    assert!(lab.run("merge 0 1 -o all --complete").1.contains("not closed"));
    for path in ["all", "all/summary.csv", "all/trials.csv"] {
        let fits = lab.table(&format!("fit {path} --claim n"));
        let verdict = |protocol| &fits.iter().find(|fit| fit["protocol"] == protocol).unwrap()["verdict"];
        assert_eq!([verdict("leaky"), verdict("sound")], ["fails", "tight"], "{path}");
    }
    lab.run("report all");
    assert!(lab.read("all/report.html").contains("not closed"));
    assert!(lab.run("run burns-pachl -n 5 -o cluster --slurm 2").1.contains("not closed"));
}

#[test]
fn closure_is_tested_at_the_sizes_that_are_run() {
    let lab = Lab::with_data("rings");
    let flaw = |command: &str| lab.table(command)[0].get("flaw").cloned();
    assert_eq!(flaw("run hurried.ring -n 32 --scheduler delay:4").as_deref(), Some("closure"));
    assert_eq!(flaw("run hurried.ring -n 32 --scheduler delay:3"), None);
    lab.write("late.ring", "protocol late var x: 0..1 rule x == 1 or i == 70 -> x := 1 - x legitimate all(x == 0)");
    assert_eq!(flaw("run late.ring -n 80 --scheduler central").as_deref(), Some("closure"));
    assert_eq!(flaw("run late.ring -n 60 --scheduler central"), None);
}

#[test]
fn an_interrupted_run_is_known_to_every_later_command() {
    for goal in ["--trials 1e12", "--precision 0.001%"] {
        let lab = Lab::new();
        let mut child = lab.spawn(&format!("run herman -n 51 {goal} -o out"));
        lab.wait_until(|| lab.journal("out", "log").iter().any(|file| file.metadata().unwrap().len() > 3000));
        lab.kill("INT", &child);
        child.wait().unwrap();
        for command in ["fit out", "report out"] {
            assert!(lab.run(command).1.contains("is unfinished"), "{goal}: {command}");
        }
        assert_eq!(lab.output("merge out -o out --complete").0, Some(1), "{goal}");
        assert_eq!(records(&lab.read("out/summary.csv"))[0]["flaw"], "unfinished");
    }
}

#[test]
fn a_row_is_headed_worst_only_if_it_is_the_worst_for_its_metric() {
    let lab = Lab::new();
    let worst = "dijkstra -n 5 --start worst --scheduler worst";
    for row in lab.table(&format!("run {worst}")) {
        let name = if row["metric"] == "steps" { "worst" } else { "max-mean-steps" };
        assert_eq!([&row["start"], &row["scheduler"]], [name; 2], "{row:?}");
    }
    let moves = lab.table(&format!("exact {worst}")).remove(1);
    assert_eq!([&moves["metric"], &moves["start"], &moves["mean"]], ["moves", "worst", "29"]);
    let rows = |name| lab.table(&format!("run dijkstra -n 5 --start {name} --scheduler {name}"));
    assert_eq!(rows("max-mean-steps"), rows("worst"));
}

#[test]
fn a_rare_draw_gets_its_share_of_a_tail() {
    let lab = Lab::with_data("rings");
    // In the second file a rule makes the rare draw, and the ring is far too large to be solved.
    let rules = "rule x == 1 -> x := if chance(1/1000000000) then 2 else 0 rule x == 2 -> if chance(1/1000) { x := 0 }";
    lab.write(
        "slip.ring",
        format!("protocol slip var x: 0..2 {rules} legitimate all(x == 0) start random {{ x := 1 }}"),
    );
    let solved = number(&lab.table("exact sleepy.ring -n 3 --tail 28")[0], "probability");
    for (ring, expected) in [("sleepy.ring -n 3", solved), ("slip.ring -n 70", 70e-9 * 0.999f64.powi(27))] {
        let row = lab.table(&format!("rare {ring} --scheduler synchronous --steps 28 --population 500")).remove(0);
        let se = (number(&row, "ci_high") - number(&row, "ci_low")) / 4.0;
        assert!((number(&row, "probability") - expected).abs() <= 5.0 * se && se < 0.2 * expected, "{row:?}");
    }
}

#[test]
fn a_replay_shows_a_failure_that_is_behind_a_rare_coin() {
    let lab = Lab::with_data("rings");
    let (_, stdout, _) = lab.output("check hasty.ring -n 3");
    let replay = stdout.lines().find_map(|line| line.trim().strip_prefix("ringlab ")).unwrap();
    let (_, stdout, stderr) = lab.output(replay);
    assert!((stdout + &stderr).contains("outside its range"), "{stderr}");
}

#[test]
fn a_bug_that_a_trial_meets_outlasts_later_runs() {
    let lab = Lab::new();
    let rule = "rule x == 1 and (i == 0 or left.x == 0) -> x := if i == 200 then 2 else 0";
    lab.write("far.ring", format!("protocol far var x: 0..1 {rule} legitimate all(x == 0) start random {{ x := 1 }}"));
    lab.refuses("run far.ring -n 256 -o out", "outside its range");
    lab.run("run far.ring -n 2^3..2^7 --trials 20 -o out");
    assert_eq!(lab.table("fit out --claim n")[0]["verdict"], "fails");
}

#[test]
fn a_stuck_trial_counts_against_every_size_in_tables_and_comparisons() {
    let lab = Lab::with_data("rings");
    lab.run("run somestuck.ring -n 33,129 --trials 500 --raw -o out");
    for table in ["out/summary.csv", "out/trials.csv"] {
        assert!(records(&lab.read(table)).iter().all(|row| row["flaw"] == "convergence"), "{table}");
    }
    lab.write("late.ring", "protocol late var x: 0..1 rule x == 1 or i == 70 -> x := 1 - x legitimate all(x == 0)");
    let wins = |first: &str| lab.table(&format!("compare {first} --trials 500"))[0]["verdict"].contains("faster");
    assert!(wins("somestuck.ring herman -n 33") && !wins("somestuck.ring herman -n 33,129"));
    let late = "late.ring dijkstra --scheduler central -n";
    assert!(wins(&format!("{late} 61")) && !wins(&format!("{late} 81")));
}

#[test]
fn verify_stores_an_endless_trial_and_does_not_take_a_slow_one_for_it() {
    let lab = Lab::with_data("rings");
    lab.output("verify livelock.ring --scheduler central --seconds 1 -o endless");
    assert_eq!(lab.table("fit endless")[0]["verdict"], "fails");
    lab.write("slow.ring", lab.read("sleepy.ring").replace("1/1000000", "1/3000").replace("1/1000)", "1/9000)"));
    let (_, stdout, stderr) = lab.output("verify slow.ring --seconds 1");
    assert!(stderr.contains("passed --max-steps") && !stdout.contains("fails"), "{stdout}{stderr}");
}

#[test]
fn a_finished_run_of_another_size_does_not_finish_a_row() {
    let lab = Lab::new();
    lab.run("run herman -n 7,15 --shard 0/2 -o out");
    assert_eq!(lab.table("run herman -n 7 -o out").len(), 3);
    assert_eq!(lab.table("merge out -o out")[0]["flaw"], "unfinished");
    lab.run("run herman -n 15 -o out");
    assert!(!lab.table("merge out -o out")[0].contains_key("flaw"));
}
