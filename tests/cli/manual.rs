//! The manual's examples work, and print what it says.

use crate::{Lab, project};

/// Whether `printed` has these lines, where `...` stands for any number of others.
fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Carries out a block, and gives its number of commands. Blocks marked `bash` take minutes or need other programs.
fn carry_out(lab: &Lab, kind: &str, body: &str, slow: bool) -> usize {
    match kind {
        // Its first line is a comment with the file's name.
        "ring" => lab.write(body.lines().next().unwrap().trim_start_matches("# "), body),
        "sh" if !slow => {
            for line in body.lines() {
                let output = lab.shell(line).output().unwrap();
                assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            }
            return body.lines().count();
        }
        "console" | "console slow" if slow == kind.ends_with("slow") => {
            for exchange in body.trim_start_matches("$ ").split("\n$ ") {
                let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
                let printed =
                    String::from_utf8(lab.shell(&format!("{command} 2>&1")).output().unwrap().stdout).unwrap();
                assert!(
                    matches(&Vec::from_iter(expected.lines()), &Vec::from_iter(printed.lines())),
                    "$ {command}\n{printed}"
                );
            }
            return 1;
        }
        _ => {}
    }
    0
}

/// Each page's blocks are carried out in one folder. Gives the number of commands.
fn carry_out_all(slow: bool) -> usize {
    let pages =
        std::fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([project("README.md")]);
    let mut commands = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let (lab, text) = (Lab::new(), std::fs::read_to_string(&page).unwrap());
        for (kind, body) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            commands += carry_out(&lab, kind, body, slow);
        }
    }
    commands
}

#[test]
#[ignore = "takes minutes unless RINGLAB names a release build, as it does in .ci/run"]
fn the_slow_commands_in_the_manual_print_what_it_shows() {
    assert!(carry_out_all(true) > 0);
}

#[test]
fn the_commands_in_the_manual_succeed_and_print_what_it_shows() {
    assert!(carry_out_all(false) > 30);
    assert!(matches(&["a", "...", "d"], &["a", "b", "c", "d"]) && !matches(&["a", "...", "c"], &["a", "c", "d"]));
}
