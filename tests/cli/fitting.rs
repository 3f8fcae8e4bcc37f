//! `fit` on files as people save them.

use crate::{Lab, number};

/// Sizes, means that follow 3 n ln n + n, and errors.
fn rows() -> impl Iterator<Item = (u64, f64, f64)> {
    let round = |value: f64| (value * 1e4).round() / 1e4;
    (4..=14)
        .map(|k| 1u64 << k)
        .map(move |n| (n, round(3.0 * n as f64 * (n as f64).ln() + n as f64), round(0.013 * n as f64)))
}

fn file(header: &str, row: impl Fn(usize, u64, f64, f64) -> String) -> String {
    rows().enumerate().fold(header.into(), |text, (k, (n, mean, se))| text + &row(k + 1, n, mean, se))
}

#[test]
fn every_spelling_of_a_file_gives_the_clean_files_fit() {
    let lab = Lab::new();
    let clean = file("n,mean,se\n", |_, n, mean, se| format!("{n},{mean},{se}\n"));
    lab.write("clean.csv", &clean);
    let expected = lab.table("fit clean.csv --claim 'n log n'");
    assert!(expected[0]["verdict"] == "tight" && (number(&expected[0], "constant") - 3.0).abs() < 1e-3);
    let grouped = |n: u64| if n < 1000 { n.to_string() } else { format!("{}.{:03}", n / 1000, n % 1000) };
    let variants: [Vec<u8>; 13] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace(',', ";").replace('.', ",").into(),
        file("N;Mean;SE\n", |_, n, mean, se| format!("{};{}\n", grouped(n), format!("{mean};{se}").replace('.', ",")))
            .into(),
        [0xff, 0xfe].into_iter().chain(clean.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes)).collect(),
        file("\"\",\"se\",\"MEAN\",\"n\",\"note\"\n", |k, n, mean, se| format!("\"{k}\",{se},{mean},{n},\"a, b\"\n"))
            .into(),
        file("\"n\" \"mean\" \"se\"\n", |k, n, mean, se| format!("\"{k}\" {n} {mean} {se}\n")).into(),
        file("Steps against n,,\n,,\n\nn, mean, se\n", |_, n, mean, se| format!("{n}.0, {mean:e}, {se}\n,,\n")).into(),
        file("sep=;\nRing size;Mean (steps);Std. Error;;\r", |_, n, mean, se| format!("{n};{mean};{se};;\r")).into(),
        file("n,mean,se\n", |_, n, mean, se| format!("{n},\"{mean}\",\"{se}\"\n").replace('.', ",")).into(),
        file("n,mean,sd,trials\n", |_, n, mean, se| format!("{n},{mean},{},16\n", 4.0 * se)).into(),
        file("n,mean,std,count\n", |_, n, mean, se| format!("{n},{mean},{},16\n", 4.0 * se)).into(),
        file("trial,n,steps\n", |_, n, mean, se| {
            format!("0,{n},{}\n1,{n},{}\n", mean - 3.0 * se, mean + 3.0 * se).repeat(5)
        })
        .into(),
        file("n,mean_moves,se_moves,steps_mean,steps_se\n", |_, n, mean, se| format!("{n},{},1,{mean},{se}\n", n * n))
            .into(),
    ];
    for (k, variant) in variants.iter().enumerate() {
        lab.write("variant.csv", variant);
        assert_eq!(lab.table("fit variant.csv --claim 'n log n'"), expected, "variant {k}");
    }
}

#[test]
fn a_file_that_cannot_be_read_for_sure_is_refused_with_its_line() {
    let lab = Lab::new();
    let cases = [
        ("", "no line is a header"),
        ("n,mean,se\n", "no rows"),
        ("n,mean\n4,5\n", "no se"),
        ("n,a,b\n4,5,6\n", "--metric"),
        ("ring,N,mean,se\n4,100,5,1\n", "could be the ring's size"),
        ("title\n\nn,mean,se\n4,5,1\n\n8,many,1\n", "line 6: mean `many`"),
        ("n,mean,se\n4,5,-1\n", "line 2: se `-1`"),
        ("n,mean,se\n4,,1\n", "line 2: mean is empty"),
        ("n,mean,se\n4.5,5,1\n", "line 2: n `4.5` is not a whole"),
        ("n,mean,se\n4,5,25,0,5\n", "line 2 has 5 fields"),
        ("n,mean,se\n4,5,1\n8,9", "line 3 has 2 fields"),
        ("n;mean;se\n4;1.234;1\n", "line 2: mean `1.234` may be 1.234 or 1234"),
        ("n;mean;se\n4;1,5;1\n8;2.5;1\n", "line 3: `2.5` needs the decimal mark"),
        ("n,mean,se,kind\n4,5,1,a\n4,7,1,b\n", "line 3: n = 4 is in line 2 too"),
        ("size,mean,se,n\n4,5,1,100\n", "both `n` and `size`"),
        ("n,steps,count\n4,5,100\n", "histogram"),
        ("n,mean,se,mean\n4,5,1,6\n", "2 columns are named mean"),
    ];
    for (text, words) in cases {
        lab.write("bad.csv", text);
        lab.refuses("fit bad.csv", words);
    }
}

#[test]
fn a_folder_its_summary_and_its_single_trials_give_one_fit() {
    let lab = Lab::new();
    lab.run("run higham-myers -n 2^4..2^9 --start staggered --raw -o out");
    let expected = lab.table("fit out --metric messages");
    assert_eq!(expected[0]["law"], "n log n");
    for file in ["summary.csv", "trials.csv"] {
        assert_eq!(lab.table(&format!("fit out/{file} --metric messages")), expected, "{file}");
    }
}

#[test]
fn other_columns_are_heeded_or_named() {
    let lab = Lab::new();
    lab.write(
        "two.csv",
        file("n,mean_steps,se_steps,mean_moves,se_moves\n", |_, n, mean, se| format!("{n},{mean},{se},{},1\n", n * n)),
    );
    assert_eq!(lab.table("fit two.csv --metric moves")[0]["law"], "n^2");
    lab.write(
        "kinds.csv",
        file("n,variant,steps,converged\n", |k, n, mean, _| format!("{n},a,{mean},TRUE\n{n},b,{n},{}\n", k < 11)),
    );
    let (stdout, stderr) = lab.run("fit kinds.csv");
    assert!(stderr.contains("differ in `variant`") && stdout.contains("lower bound: n = 16384"), "{stdout}{stderr}");
    // A metric that only skipped rows have is no grouping; a column that someone has added to trials.csv is one.
    lab.run("run johnen -n 15 --trials 40 --raw -o own");
    lab.run("run johnen -n 15 --trials 40 --raw -o own --measure service --start settled");
    assert_eq!(lab.run("fit own/trials.csv").1, "");
    let trials = lab.read("own/trials.csv");
    let labels = ["variant"].into_iter().chain(["a", "b"].into_iter().cycle());
    lab.write(
        "added.csv",
        trials.lines().zip(labels).map(|(line, label)| format!("{line},{label}\n")).collect::<String>(),
    );
    assert!(lab.run("fit added.csv").1.contains("differ in `variant`"));
    for (first, warns) in [("full", false), ("Full", true), ("full.", true), ("empty", false)] {
        lab.write("slip.csv", format!("start,n,mean,se\n{first},8,20,1\nfull,16,40,1\n"));
        assert_eq!(lab.run("fit slip.csv").1.contains("spell them alike"), warns, "{first}");
    }
    lab.run("exact herman -n 3..9:2 --format csv > exact.csv");
    assert_eq!(lab.table("fit exact.csv")[0]["verdict"], "inconclusive");
}

#[test]
fn a_handful_of_trials_gives_no_false_verdict() {
    for (seed, trials) in (0..40).flat_map(|seed| [(seed, 2), (seed, 3)]) {
        let plan = ringlab::Plan::new("higham-myers", (4..=12).map(|k| 1 << k))
            .starts(["staggered"])
            .seed(seed)
            .trials(trials);
        let verdict = plan.run().unwrap().dataset().fit(None, None).unwrap()[0].fit.verdict.unwrap();
        assert!([ringlab::Verdict::Tight, ringlab::Verdict::Inconclusive].contains(&verdict), "{seed} {trials}");
    }
}

#[test]
fn johnens_sizes_are_fitted_apart_by_m() {
    let lab = Lab::new();
    lab.run("run johnen -n 2^3..2^8,2^3..2^8:odd --start one-privilege --trials 4000 -o out");
    let fits = lab.table("fit out");
    assert_eq!([&fits[0]["class"], &fits[1]["class"], &fits[0]["law"], &fits[1]["law"]], ["M=2", "M=3", "n^3", "n^3"]);
    assert!(number(&fits[1], "constant") > 2.5 * number(&fits[0], "constant") && fits[0]["notes"].contains("apart"));
}
