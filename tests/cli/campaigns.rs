//! Result folders: resuming, damage, shards and merging.

use crate::{Lab, number, project, records};
use std::{os::unix::process::ExitStatusExt, time::Duration};

pub const SWEEP: &str = "run johnen -n 5,9 --scheduler central,synchronous --raw";

#[test]
fn more_trials_sizes_and_raw_add_up_to_the_uninterrupted_run() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 3000 -o whole"));
    lab.run("run johnen -n 9 --scheduler central --trials 777 -o parts");
    lab.run(&format!("{SWEEP} --trials 1001 -o parts"));
    assert!(lab.run("run johnen -n 5 --trials 1500 -o parts").1.contains("1001 of the 1500 trials"));
    lab.run(&format!("{SWEEP} --trials 3000 -o parts"));
    lab.assert_same_trials("whole", "parts");
    let files = lab.journal("parts", "log").len();
    lab.run(&format!("{SWEEP} --trials 3000 -o parts"));
    assert_eq!(lab.journal("parts", "log").len(), files, "a finished run does nothing");
    assert!(lab.run(&format!("{SWEEP} --trials 10 -o parts")).1.contains("holds 3000 trials"));
    lab.assert_same_trials("whole", "parts");
}

#[test]
fn a_cut_or_flipped_record_is_named_and_run_again() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} -o whole"));
    for (case, extension) in (0..8).zip(["log", "raw"].iter().cycle()) {
        let folder = format!("case{case}");
        lab.run(&format!("{SWEEP} -o {folder}"));
        let file = &lab.journal(&folder, extension)[0];
        let mut bytes = std::fs::read(file).unwrap();
        let (length, newline) = (bytes.len(), bytes.iter().rposition(|&b| b == b'\n').unwrap());
        let inner_newline = bytes[..newline].iter().rposition(|&b| b == b'\n').unwrap();
        match case / 2 {
            0 => bytes.truncate(length - 5),
            1 => bytes[length / 2] ^= 1,
            2 => bytes[inner_newline] ^= 0x40,
            _ => bytes[length - 9] ^= 0x80,
        }
        std::fs::write(file, bytes).unwrap();
        let (_, stderr) = lab.run(&format!("{SWEEP} -o {folder}"));
        assert!(stderr.contains(&format!("{}, line", file.file_name().unwrap().display())), "{stderr}");
        lab.assert_same_trials("whole", &folder);
    }
}

#[test]
fn kill_9_at_any_moment_loses_and_doubles_nothing() {
    let (lab, command) = (Lab::new(), "run johnen -n 101,201 --scheduler central --trials 6000 --raw");
    lab.run(&format!("{command} -o whole"));
    for milliseconds in [0, 3, 7, 15, 40, 170, 2100, 90] {
        let mut child = lab.spawn(&format!("{command} --threads 1 -o killed"));
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    lab.run(&format!("{command} -o killed"));
    lab.assert_same_trials("whole", "killed");
}

#[test]
fn a_signal_in_a_huge_trial_saves_and_says_how_to_go_on() {
    // A shell leaves its loop only if the command dies of the signal. SIGXCPU would dump core.
    for (signal, ending) in [("INT", (Some(2), None)), ("TERM", (Some(15), None)), ("XCPU", (None, Some(152)))] {
        let lab = Lab::new();
        // One thread is in a trial that takes hours, and the other finishes the small ring.
        let child = lab.spawn("run johnen -n 5,3000001 --scheduler central --trials 1 --threads 2 --raw -o out");
        lab.wait_until(|| !lab.journal("out", "raw").is_empty());
        lab.kill(signal, &child);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), output.status.code()), ending);
        assert!(String::from_utf8_lossy(&output.stderr).contains("run this again:\n  ringlab run johnen"));
        assert_eq!(lab.table("merge out -o out")[0]["n"], "5");
    }
}

/// A limit on the size of files fails a write in the middle, as a full disk does.
#[test]
fn a_full_disk_is_an_error_and_the_run_resumes() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 20000 -o whole"));
    for blocks in [0, 3, 100, 2500] {
        let line = format!("ulimit -f {blocks}; exec ringlab {SWEEP} --trials 20000 -o full");
        let output = lab.shell(&line).output().unwrap();
        assert!(
            matches!(output.status.code(), Some(1 | 2))
                && String::from_utf8_lossy(&output.stderr).contains("cannot write"),
            "{output:?}"
        );
    }
    lab.run(&format!("{SWEEP} --trials 20000 -o full"));
    lab.assert_same_trials("whole", "full");
}

#[test]
fn processes_can_share_a_folder() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 20000 -o whole"));
    let shared =
        ["", "--threads 3", "--shard 1/3"].map(|extra| lab.spawn(&format!("{SWEEP} --trials 20000 {extra} -o same")));
    let shards = [0, 1, 2].map(|shard| lab.spawn(&format!("{SWEEP} --trials 20000 --shard {shard}/3 -o shards")));
    for child in shared.into_iter().chain(shards) {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    lab.assert_same_trials("whole", "same");
    lab.assert_same_trials("whole", "shards");
}

#[test]
fn merging_shards_gives_the_unsharded_bytes_and_names_the_missing() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --trials 5003 -o whole"));
    for shard in 0..5 {
        let rows = lab.table(&format!("{SWEEP} --trials 5003 --shard {shard}/5 -o s{shard}"));
        assert!(rows.iter().all(|row| (number(row, "trials") - 1000.6).abs() < 3.0));
    }
    lab.run(&format!("{SWEEP} --trials 1500 -o overlap"));
    assert!(lab.run("merge s0 s2 -o merged").1.contains("shards 1,3-4 of 5"));
    assert_eq!(lab.run("merge s4 s3 ./s3 overlap s1 s0 -o merged").1, "");
    lab.assert_same_trials("whole", "merged");
}

#[test]
fn experiments_of_few_trials_are_spread_over_the_shards() {
    let lab = Lab::new();
    let rows =
        [0, 1, 2, 3].map(|shard| lab.table(&format!("run higham-myers -n 5..12 --trials 1 --shard {shard}/4")).len());
    assert_eq!(rows, [6; 4]);
}

#[test]
fn different_experiments_are_never_pooled() {
    let lab = Lab::new();
    lab.run("run higham-myers -n 3 -o a");
    lab.run("run higham-myers -n 3 --seed 1 -o b");
    assert!(lab.table("merge a b -o both").iter().all(|row| row["trials"] == "1000"));
    lab.refuses("run higham-myers -n 3 --max-steps 9 -o a", "--max-steps");
    lab.run("run higham-myers -n 3 --max-steps 9 -o c");
    lab.refuses("merge a c -o clash", "separate folders");
    assert!(!lab.path("clash").exists());
    lab.write("start", "N1 N2 N3");
    lab.run("run higham-myers -n 3 --start file:start -o a");
    lab.write("start", "N1 N2 N4");
    lab.refuses("run higham-myers -n 3 --start file:start -o a", "different contents");
}

#[test]
fn a_precision_is_reached_at_the_same_trial_however_the_run_goes() {
    let (lab, command) = (Lab::new(), "run higham-myers -n 8,30 --start random,faults:1 --raw");
    let rows = lab.table(&format!("{command} --precision 1% --threads 1 -o one"));
    for row in rows.iter().filter(|row| row["metric"] == "steps") {
        assert!((0.008..=0.01).contains(&(number(row, "ci_high") / number(row, "mean") - 1.0)), "{row:?}");
    }
    lab.run(&format!("{command} --precision 3% -o resumed"));
    lab.run(&format!("{command} --precision 1% --threads 7 -o resumed"));
    lab.run(&format!("{command} --precision 1% -o resumed"));
    lab.assert_same_trials("one", "resumed");

    let forecast = lab.table(&format!("{command} --precision 1% --dry-run -o absent"));
    for (guess, row) in forecast.iter().zip(rows.iter().step_by(3)) {
        assert!((0.4..2.5).contains(&(number(guess, "trials") / number(row, "trials"))), "{guess:?}");
    }
    assert!(!lab.path("absent").exists());
}

/// tests/data/README.md has the commands that made the folder.
#[test]
fn a_stored_folder_of_format_1_opens_whole_and_resumes() {
    let (lab, stored) = (Lab::new(), project("tests/data/format-1"));
    assert!(lab.shell(&format!("cp -R '{}' stored", stored.display())).status().unwrap().success());
    // Its journal does not say which censored trials were stuck, and no record of it is damaged.
    let warnings = lab.run("merge stored -o copy").1;
    assert!(
        warnings.lines().all(|line| line.contains("were stuck or passed") || line.contains("too few")),
        "{warnings}"
    );
    for file in ["summary.csv", "histogram.csv", "trials.csv", "profile.csv"] {
        let [old, new] = ["stored", "copy"].map(|folder| records(&lab.read(&format!("{folder}/{file}"))));
        assert_eq!(old.len(), new.len());
        // Later versions may add columns, and platforms differ in the last bits of a quantile of t.
        let same = |a: &String, b: &String| {
            a == b || (a.parse::<f64>().unwrap() / b.parse::<f64>().unwrap() - 1.0).abs() < 1e-9
        };
        // A mean's interval is derived anew, with its allowance for skew.
        let is_kept = |(column, _): &(&String, &String)| file != "summary.csv" || !column.starts_with("ci_");
        for (old, new) in old.iter().zip(&new) {
            assert!(old.iter().filter(is_kept).all(|(column, value)| same(value, &new[column])), "{file}: {new:?}");
        }
    }
    let command = "run johnen -n 5 --scheduler central --trials 50 --format csv";
    assert_eq!(lab.run(&format!("{command} -o stored")).0, lab.run(command).0);
}

#[test]
fn a_folder_with_only_a_systems_litter_is_empty() {
    let lab = Lab::new();
    for name in [".DS_Store", "._x", "desktop.ini", "Thumbs.db", "lost+found/17", ".gitkeep"] {
        lab.write(&format!("out/{name}"), "mine");
    }
    lab.run("run herman -n 5 -o out");
    assert_eq!(lab.read("out/desktop.ini"), "mine");
    lab.write("other/notes.txt", "mine");
    lab.refuses("run herman -n 5 -o other", "notes.txt");
}

#[test]
fn a_table_that_ringlab_did_not_write_is_never_replaced() {
    let lab = Lab::new();
    lab.run("run herman -n 5 --raw --profile -o full");
    lab.run("run herman -n 7 -o out");
    // Some have ringlab's columns, but are copies from elsewhere.
    let cases =
        ["profile.csv", "trials.csv"].map(|file| [(file, "a,b\n".into()), (file, lab.read(&format!("full/{file}")))]);
    for (file, text) in cases.concat() {
        lab.write(&format!("out/{file}"), &text);
        lab.refuses("run herman -n 7 --raw --profile -o out", file);
        lab.refuses("merge full -o out", file);
        assert_eq!(lab.table("run herman -n 7 -o out").len(), lab.table("merge out -o out").len());
        assert_eq!(lab.read(&format!("out/{file}")), text);
        std::fs::remove_file(lab.path(&format!("out/{file}"))).unwrap();
    }
    lab.run("run herman -n 3 -o small");
    lab.write("small/fits.csv", "my own fits");
    assert!(lab.output("verify herman --seconds 1 -o small").2.contains("fits.edited.csv"));
    assert_eq!(lab.read("small/fits.edited.csv"), "my own fits");
}
