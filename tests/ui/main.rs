//! Compile errors. `TRYBUILD=overwrite cargo test --test ui` rewrites the `.stderr` files.
//!
//! Each mistake in a case is marked `// mistake`, and must be one error on its own line.

mod compiler;

use std::fs;
use std::path::{Path, PathBuf};

fn cases() -> Vec<PathBuf> {
    let files = fs::read_dir("ui/fail").unwrap().map(|entry| entry.unwrap().path());
    let cases = Vec::from_iter(files.filter(|path| path.extension().unwrap() == "rs"));
    assert!(!cases.is_empty());
    cases
}

/// Says what is wrong, unless `stderr` has one error for each marked line and nothing else.
fn mismatch(case: &Path, stderr: &str) -> Option<String> {
    let source = fs::read_to_string(case).unwrap();
    let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// mistake"));
    let marked = Vec::from_iter(marked.map(|(number, _)| Some(number)));

    let location = format!("{}:", case.file_name().unwrap().display());
    let line_of = |error: &str| error.split_once(&location)?.1.split(':').next()?.parse().ok();
    let mut reported = Vec::from_iter(format!("\n{stderr}").split("\nerror").skip(1).map(line_of));
    reported.sort_unstable();

    let warns = stderr.lines().any(|line| line.starts_with("warning"));
    (reported != marked || warns).then(|| format!("{case:?} marks {marked:?}, but gives\n{stderr}"))
}

fn assert_one_error_for_each_mistake(stderr_of: impl Fn(&Path) -> String) {
    let mismatches =
        Vec::from_iter(cases().iter().filter_map(|case| mismatch(case, &stderr_of(case))));
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

// `#[test]` comes second, or it would not see the `ignore`.
#[rustversion::attr(not(stable(1.95)), ignore = "the expected text is that of Rust 1.95")]
#[test]
fn compile_errors() {
    let (late, early): (Vec<_>, _) =
        cases().into_iter().partition(|case| case.to_string_lossy().contains("include_of_"));
    // With no passing case trybuild checks all cases in one go, which is several times as fast.
    let checked = trybuild::TestCases::new();
    for case in early {
        checked.compile_fail(case);
    }
    drop(checked);

    // With one it builds each, and so sees errors that wait for monomorphisation.
    let built = trybuild::TestCases::new();
    for case in late {
        built.compile_fail(case);
    }
    built.pass("ui/pass/*.rs");
}

#[test]
fn each_mistake_is_one_error_in_the_expected_text() {
    assert_one_error_for_each_mistake(|case| {
        fs::read_to_string(case.with_extension("stderr")).unwrap()
    });
}

#[rustversion::attr(stable(1.95), ignore = "`compile_errors` checks this compiler's whole text")]
#[test]
fn each_mistake_is_one_error_with_this_compiler() {
    let diagnostics = compiler::diagnostics(&cases());
    assert_one_error_for_each_mistake(|case| diagnostics[case].clone());
}
