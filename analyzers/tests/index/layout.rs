//! Keeps each language's rules in its own folder.

use std::fs;
use std::path::Path;

use acc_analyzers::Language;

/// Returns the lines of code under `path` that name one of `words`, without comments and tests.
fn mentions(path: &Path, words: &[String]) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let shared = entries.filter(|it| !it.ends_with("languages") && !it.ends_with("tests.rs"));
        return shared.flat_map(|it| mentions(&it, words)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.lines().take_while(|line| *line != "mod tests {");
    let code = code.filter(|line| !line.trim_start().starts_with("//"));
    let is_named = |word: &str| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let naming = code.filter(|line| line.split(|it: char| !it.is_alphanumeric()).any(is_named));
    naming.map(|line| format!("{}: {line}", path.display())).collect()
}

#[test]
fn shared_code_names_no_language() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let folders = fs::read_dir(source.join("languages")).unwrap();
    let mut words = Vec::from_iter(Language::ALL.map(|it| it.name().to_owned()));
    words.extend(folders.map(|it| it.unwrap().file_name().into_string().unwrap()));
    assert!(!mentions(&source.join("languages/mod.rs"), &words).is_empty());
    assert_eq!(mentions(&source, &words), [""; 0]);
}
