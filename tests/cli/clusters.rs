//! The script of `--slurm`, on a Slurm of two small scripts. `.ci/cluster` has a real one.

use crate::campaigns::SWEEP;
use crate::{Lab, number};

/// It notes its arguments, and runs the job at once: an array as the tasks in `$RUN`, in another folder as under `--chdir`,
/// and a merge with its status noted.
const SBATCH: &str = r#"#!/bin/sh
echo "$@ $SBATCH_ARRAY_INX" >>submitted
for word; do wrap=${word#--wrap=}; done
case $* in
*--array=*) for task in $RUN; do (cd bin && SLURM_ARRAY_TASK_ID=$task sh -c "$wrap") >/dev/null || exit; done ;;
*) sh -c "$wrap" >/dev/null 2>merge.err; echo $? >merge.status ;;
esac
echo 7
"#;

impl Lab {
    fn with_slurm(configuration: &str) -> Self {
        let lab = Self::new();
        lab.write("bin/sbatch", SBATCH);
        lab.write("bin/scontrol", format!("#!/bin/sh\necho '{configuration}'\n"));
        assert!(lab.shell("chmod +x bin/*").status().unwrap().success());
        lab
    }

    /// The status and the stderr of the script, and what it gave to sbatch.
    fn submit(&self, line: &str) -> (Option<i32>, String, Vec<String>) {
        self.write("submitted", "");
        let output = self.shell(&format!("PATH=$PWD/bin:$PATH {line}")).output().unwrap();
        let submitted = self.read("submitted").lines().map(String::from).collect();
        (output.status.code(), String::from_utf8(output.stderr).unwrap(), submitted)
    }
}

#[test]
fn the_script_passes_any_name_through_unchanged() {
    let lab = Lab::with_slurm("");
    lab.run(&format!("{SWEEP} -o whole"));
    lab.run(&format!(r#"{SWEEP} -o "it's \$(touch x) \"a\"" --slurm 3 > job.sh"#));
    assert_eq!(lab.submit("RUN='0 1 2' sh job.sh").0, Some(0));
    lab.assert_same_tables("whole", r#"it's $(touch x) "a""#);
    assert!(!lab.path("x").exists());
}

#[test]
fn the_array_fits_each_limit_of_the_site() {
    for configuration in ["MaxArraySize = 3", "MaxJobCount = 7", "SchedulerParameters = a=1,max_array_tasks=3,b"] {
        let lab = Lab::with_slurm(configuration);
        lab.run(&format!("{SWEEP} -o whole"));
        lab.run(&format!("{SWEEP} -o out --slurm 1e5 > job.sh"));
        let (_, stderr, submitted) = lab.submit("RUN='0 1 2' sh job.sh");
        assert!(stderr.contains("room for 3 tasks") && submitted[0].contains("--array=0-2 "), "{stderr} {submitted:?}");
        lab.assert_same_tables("whole", "out");
        assert_eq!(lab.submit("sh job.sh --array=0-2:5").0, Some(0));
        assert!(lab.submit("sh job.sh --array=1,3").1.contains("there is no task 3"));
    }
    let lab = Lab::with_slurm("MaxArraySize = 0");
    lab.run(&format!("{SWEEP} -o out --slurm 2 > job.sh"));
    assert!(
        matches!(lab.submit("sh job.sh"), (Some(2), why, none) if why.contains("no job arrays") && none.is_empty())
    );
}

#[test]
fn a_throttle_reaches_the_array_and_not_the_merge() {
    let lab = Lab::with_slurm("");
    lab.run("run herman -n 5 -o out --slurm 4 > job.sh");
    let spellings = ["--array=0-3%2", "--array 0-3%2", "-a 0-3%2", "-a0-3%2", "--array=%2"];
    let lines = spellings.map(|flag| format!("sh job.sh -c 2 {flag} '--comment=a b'"));
    let variables = ["SBATCH_ARRAY_INX=0-3%2 sh job.sh -c 2 '--comment=a b'".to_owned()];
    for line in lines.iter().chain(&variables) {
        let [array, merge] = &lab.submit(line).2[..] else { panic!("{line}") };
        assert!(array.contains(" -c 2 --comment=a b --array=0-3%2 "), "{array}");
        assert!(merge.contains(" -c 2 --comment=a b --dependency") && !merge.contains('%'), "{merge}");
    }
}

#[test]
fn only_the_merge_is_waited_for_and_the_environment_narrows_nothing() {
    let lab = Lab::with_slurm("");
    lab.run("run herman -n 5 -o out --slurm 4 > job.sh");
    for line in ["TASKS=1 sh job.sh --wait --quiet", "sh job.sh -Q -W", "SBATCH_WAIT=1 sh job.sh"] {
        let [array, merge] = &lab.submit(&format!("{line} > printed")).2[..] else { panic!("{line}") };
        assert!(array.starts_with("--parsable --job-name=ringlab --array=0-3 "), "{array}");
        assert!(merge.starts_with("--parsable --job-name=ringlab-merge --wait --dependency=afterany:7 "), "{merge}");
        assert_eq!(lab.read("printed"), "submitted array 7 and merge 7\n");
    }
}

#[test]
fn the_merge_fails_until_every_trial_is_done() {
    let lab = Lab::with_slurm("");
    // A finished run in the folder must not pass for this one, even if no task ever begins.
    lab.run("run herman -n 5 --trials 10 -o out");
    lab.run("run herman -n 5 -o out --slurm 3 > job.sh");
    for (tasks, lacking) in [("", Some("shards 0-2 of 3")), ("0 2", Some("shards 1 of 3")), ("1", None)] {
        lab.submit(&format!("RUN='{tasks}' sh job.sh"));
        assert_eq!(lab.read("merge.status"), if lacking.is_some() { "1\n" } else { "0\n" });
        assert!(lab.read("merge.err").contains(lacking.unwrap_or("")));
        lab.run("merge out -o out");
    }
    // The tallies are all there now, but no single trial is.
    lab.run("run herman -n 5 --raw -o out --slurm 2 > job.sh");
    for (tasks, status) in [("", "1\n"), ("0", "1\n"), ("1", "0\n")] {
        lab.submit(&format!("RUN='{tasks}' sh job.sh"));
        assert_eq!(lab.read("merge.status"), status);
    }
}

#[test]
fn a_shard_reads_only_its_own_folder_and_runs_no_stored_trial_again() {
    let lab = Lab::new();
    let run = "run herman -n 5,7 --trials 4096";
    lab.run(&format!("{run} -o whole"));
    lab.run("run herman -n 5,7 --trials 2048 -o out");
    lab.run(&format!("{run} -o out --deal 4"));
    for foreign in ["out/journal/x.log", "out/shards/3/journal/x.log"] {
        lab.write(foreign, "damaged\n");
    }
    for (shard, left) in [(0, 0), (1, 0), (2, 1)] {
        let logs = lab.journal(&format!("out/shards/{shard}"), "log").len();
        assert_eq!(lab.run(&format!("{run} -o out --shard {shard}/4 --apart -q")).1, "");
        assert_eq!(lab.journal(&format!("out/shards/{shard}"), "log").len(), logs + left);
    }
    assert_eq!(number(&lab.table("tail out --steps 1")[0], "trials"), 3072.0);
    assert_eq!(number(&lab.table("merge out -o out")[0], "trials"), 3072.0);
    lab.run(&format!("{run} -o out --shard 3/4 --apart"));
    lab.run("merge out -o out --complete");
    std::fs::remove_dir_all(lab.path("out/shards")).unwrap();
    lab.run("merge out -o out --complete");
    lab.assert_same_tables("whole", "out");
}

#[test]
fn a_run_that_could_not_be_merged_with_the_shards_is_refused() {
    let lab = Lab::new();
    lab.run("run herman -n 7 -o out --deal 2");
    lab.refuses("run herman -n 7 -o out --max-steps 1000", "--max-steps");
    lab.refuses("run herman -n 7 -o out --max-steps 1000 --deal 2", "--max-steps");
    lab.run("run herman -n 7 -o out");
}
