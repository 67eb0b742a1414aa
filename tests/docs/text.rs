//! What the pages must be, as plain Markdown.

use std::fs;
use std::path::Path;

use mmbuf_launcher::in_repository;

use crate::PAGES;

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter_map(|line| line.strip_prefix("## "));
    let anchor = |heading: &str| heading.to_lowercase().replace(' ', "-").replace([',', '`'], "");
    headings.map(anchor).collect()
}

#[test]
fn every_page_is_tested() {
    for entry in fs::read_dir(in_repository("docs")).unwrap() {
        let path = format!("docs/{}", entry.unwrap().file_name().display());
        assert!(!path.ends_with(".md") || PAGES.contains(&path.as_str()), "{path}");
    }
}

#[test]
fn rust_hides_no_line_and_skips_no_test() {
    for page in PAGES {
        for block in read(page).split("```rust").skip(1) {
            let code = block.split("```").next().unwrap();
            assert!(code.starts_with('\n') && !code.contains("\n# "), "{page}: {code}");
        }
    }
}

#[test]
fn links_lead_somewhere() {
    for page in PAGES {
        for rest in read(page).split("](").skip(1).filter(|rest| !rest.starts_with("https:")) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = in_repository(page);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            assert!(target.exists(), "{page}: {link}");
            assert!(
                anchor.is_empty() || anchors(&target).contains(&anchor.into()),
                "{page}: {link}"
            );
        }
    }
}

#[test]
fn the_first_chapter_shows_the_files_of_its_project() {
    let chapter = read("docs/first-steps.md");
    let files = [
        "rust/src/lib.rs",
        "godot/project.godot",
        "godot/fireflies.gdextension",
        "godot/main.tscn",
    ];
    for file in files {
        let text = read(&format!("examples/fireflies/{file}"));
        assert!(chapter.contains(&format!("\n{text}```")), "{file}");
    }
}
