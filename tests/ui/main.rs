//! Compile errors. `TRYBUILD=overwrite cargo test --test ui` rewrites the `.stderr` files.

use std::fs;

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected text is that of Rust 1.95")]
fn compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui/fail/*.rs");
    // With a passing case trybuild builds, and so sees errors that wait for monomorphisation.
    cases.pass("ui/pass/*.rs");
}

/// Each mistake is marked `// mistake` on its line.
#[test]
fn each_mistake_is_one_error_on_its_own_line() {
    let mut cases = 0;
    for entry in fs::read_dir("ui/fail").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() != "rs" {
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let marked: Vec<usize> = (1..)
            .zip(source.lines())
            .filter(|(_, line)| line.ends_with("// mistake"))
            .map(|(number, _)| number)
            .collect();
        let stderr = fs::read_to_string(path.with_extension("stderr")).unwrap();
        assert!(!stderr.lines().any(|line| line.starts_with("warning")), "{path:?} warns");
        let mut reported: Vec<usize> = format!("\n{stderr}")
            .split("\nerror")
            .skip(1)
            .map(|error| {
                error
                    .split_once("--> ui/fail/")
                    .unwrap()
                    .1
                    .split(':')
                    .nth(1)
                    .unwrap()
                    .parse()
                    .unwrap()
            })
            .collect();
        reported.sort_unstable();
        assert_eq!(reported, marked, "{path:?}");
        cases += 1;
    }
    assert!(cases > 0);
}
