//! The manual's examples work.

use crate::{Lab, project};

/// Blocks marked `sh` are run, each page's in one folder. Those marked `bash` take minutes or need other programs.
#[test]
fn the_commands_in_the_manual_succeed() {
    let pages =
        std::fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([project("README.md")]);
    let mut commands = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let (lab, text) = (Lab::new(), std::fs::read_to_string(&page).unwrap());
        for line in text.split("```sh\n").skip(1).flat_map(|block| block.lines().take_while(|line| *line != "```")) {
            let output = lab.shell(line).output().unwrap();
            assert!(output.status.success(), "{}: {line}: {}", page.display(), String::from_utf8_lossy(&output.stderr));
            commands += 1;
        }
    }
    assert!(commands > 30);
}
