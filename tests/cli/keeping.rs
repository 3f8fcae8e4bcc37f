//! No command lessens what a folder holds, or leaves a folder that the next command cannot open.

use crate::{Lab, project, records};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

#[test]
fn a_table_that_holds_more_than_the_journal_is_never_replaced() {
    for lost_files in [1, 2] {
        let lab = Lab::new();
        lab.run("run herman -n 7 -o out");
        lab.run("run herman -n 9 -o out");
        let tables = || ["summary", "histogram"].map(|name| lab.read(&format!("out/{name}.csv")));
        let before = tables();
        lab.journal("out", "log").iter().take(lost_files).for_each(|file| fs::remove_file(file).unwrap());
        lab.refuses("merge out -o out --complete", "and the journal only 0");
        assert_ne!(lab.output("run herman -n 5 -o out").0, Some(0));
        assert_eq!(tables(), before);
        lab.run("run herman -n 5,7,9 -o out");
        lab.run("run herman -n 5,7,9 -o whole");
        lab.assert_same_tables("whole", "out");
    }
}

#[test]
fn a_run_that_clashes_with_one_under_way_is_refused() {
    let lab = Lab::new();
    let mut first = lab.spawn("run johnen -n 3000001 --scheduler central --trials 1 -o out");
    lab.wait_until(|| lab.journal("out", "log").iter().any(|file| file.metadata().unwrap().len() > 0));
    let (status, _, stderr) = lab.output("run johnen -n 3000001 --scheduler central --trials 1 --max-steps 9 -o out");
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(status == Some(2) && stderr.contains("in one folder twice"), "{stderr}");
}

#[test]
fn a_folder_with_clashing_runs_opens_whole_and_tells_them_apart() {
    let ring =
        |p| format!("protocol twin var x: 0..1 rule x == 1 -> if chance({p}) {{ x := 0 }} legitimate all(x == 0)");
    for runs in [["herman", "herman --max-steps 1e9"], ["a.ring", "b.ring"]] {
        let lab = Lab::new();
        lab.write("a.ring", ring("1/2"));
        lab.write("b.ring", ring("1/3"));
        lab.run(&format!("run {} -n 5 --trials 10 -o out", runs[0]));
        lab.run(&format!("run {} -n 5 --trials 12 -o other", runs[1]));
        for file in lab.journal("other", "log") {
            fs::copy(&file, lab.path("out/journal").join(file.file_name().unwrap())).unwrap();
        }
        let mut rows = lab.table("merge out -o out");
        rows.retain(|row| row["metric"] == "steps");
        rows.sort_by_key(|row| row["trials"].clone());
        assert_eq!(rows.iter().map(|row| &row["trials"]).collect::<Vec<_>>(), ["10", "12"]);
        assert!(rows[0]["protocol"] != rows[1]["protocol"] && rows[0]["protocol"].contains('@'));
        for command in ["fit out", "report out", "run bgj -n 5 -o out"] {
            lab.run(command);
        }
    }
}

#[test]
fn an_edited_table_is_kept_beside_the_new_one() {
    let lab = Lab::new();
    lab.run("run herman -n 5 -o out");
    lab.run("run herman -n 7 -o out");
    assert!(!lab.path("out/summary.edited.csv").exists());
    let edited = lab.read("out/summary.csv").replace("herman", "Herman (1990)");
    lab.write("out/summary.csv", &edited);
    assert!(lab.run("run herman -n 9 -o out").1.contains("summary.edited.csv"));
    lab.write("out/summary.csv", "a second edit");
    lab.run("merge out -o out");
    assert_eq!(lab.read("out/summary.edited.csv"), edited);
    assert_eq!(records(&lab.read("out/summary.csv")).len(), 9);
    let texts = fs::read_dir(lab.path("out")).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    assert_eq!(texts.filter(|text| text == b"a second edit").count(), 1);
}

#[test]
fn a_replaced_table_keeps_its_mode_and_abandoned_files_are_removed() {
    let lab = Lab::new();
    lab.run("run herman -n 5 -o out");
    fs::set_permissions(lab.path("out/summary.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    let [abandoned, own] = ["out/.0123456789abcdef.tmp", "out/.notes.tmp"].map(|name| lab.path(name));
    for path in [&abandoned, &own] {
        fs::File::create(path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(100)).unwrap();
    }
    lab.run("run herman -n 7 -o out");
    assert_eq!(lab.path("out/summary.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!abandoned.exists() && own.exists());
}

/// A merge that is quadratic in the values takes many minutes of this.
#[test]
fn a_sweep_of_ten_thousand_values_is_merged() {
    let lab = Lab::new();
    lab.run("run herman -n 3 --vary p=0.00001..0.10000:0.00001 --trials 2 -o out");
    let journal = fs::read_to_string(&lab.journal("out", "log")[0]).unwrap();
    assert!(!journal.contains("behaviours"), "a built-in protocol needs no hash");
    assert_eq!(lab.table("merge out -o out").len(), 30_000);
}

#[test]
fn a_stored_folder_of_format_3_opens_whole() {
    let (lab, stored) = (Lab::new(), project("tests/data/format-3"));
    let (_, stderr) = lab.run(&format!("merge '{}' -o copy", stored.display()));
    assert!(stderr.contains("not closed") && stderr.contains("shards 1 of 2"), "{stderr}");
    for file in ["summary.csv", "histogram.csv", "trials.csv"] {
        assert_eq!(lab.read(&format!("copy/{file}")), fs::read_to_string(stored.join(file)).unwrap(), "{file}");
    }
}

#[test]
fn a_flaw_outlasts_damage_to_its_record() {
    let lab = Lab::new();
    lab.run("run burns-pachl -n 5 -o out");
    let log = &lab.journal("out", "log")[0];
    fs::write(log, fs::read_to_string(log).unwrap().replace("evidence", "damaged")).unwrap();
    for output in ["copy", "out"] {
        assert_eq!(lab.table(&format!("merge out -o {output}"))[0]["flaw"], "closure convergence");
    }
}

#[test]
fn an_edited_table_without_a_checksum_is_not_taken_for_lost_trials() {
    let lab = Lab::new();
    lab.run("run herman -n 5 -o out");
    fs::remove_file(lab.path("out/journal/.checksums")).unwrap();
    lab.write("out/summary.csv", lab.read("out/summary.csv").replace("herman", "Herman (1990)"));
    lab.run("run herman -n 7 -o out");
    assert!(lab.read("out/summary.edited.csv").contains("Herman (1990)"));
}
