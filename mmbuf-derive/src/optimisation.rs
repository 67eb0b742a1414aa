//! Whether rustc optimises the crate that is being compiled. No `cfg` says so, but a macro runs
//! inside rustc, whose arguments do.

/// Level 1 does not count: it is for quick builds, and would spend seconds on the fused loop of each
/// struct.
pub(crate) fn is_optimised() -> bool {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    last_level(arguments).unwrap_or(false)
}

fn last_level(arguments: impl DoubleEndedIterator<Item = String>) -> Option<bool> {
    arguments.rev().find_map(|argument| match argument.strip_prefix('@') {
        // A long command line comes in a file. Where that is gone, a slow build does less harm than
        // a slow game.
        Some(path) => std::fs::read_to_string(path)
            .map_or(Some(true), |file| file.lines().rev().find_map(level)),
        None => level(&argument),
    })
}

fn level(argument: &str) -> Option<bool> {
    match argument {
        "-O" => Some(true),
        _ => Some(!matches!(argument.split_once("opt-level=")?.1, "0" | "1")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_counts_in_a_file_too() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "-C\nopt-level=0\n-Copt-level=3\n--edition=2024\n").unwrap();
        let in_file = format!("@{}", file.path().display());
        for (arguments, expected) in [
            (vec!["rustc", "main.rs"], None),
            (vec!["-O", "-Copt-level=1"], Some(false)),
            (vec!["-Copt-level=0", &in_file], Some(true)),
            (vec![&in_file, "opt-level=0"], Some(false)),
            (vec!["@no such file"], Some(true)),
        ] {
            assert_eq!(
                last_level(arguments.iter().map(|it| it.to_string())),
                expected,
                "{arguments:?}"
            );
        }
    }
}
