//! What users and agents write for acc-lsp itself.

use std::sync::LazyLock;

use acc_lsp::readers::yaml::{self, Document};
use acc_lsp::readers::{
    Config, Contract, Draft, Lines, RepoLocation, ScopeParser, assist, files, files_in_command,
    handoff, scope, spec, undoing, unified,
};

use crate::{dice, less_a_line};

/// Each line is a scope, read in the current directory. None leads out of the project, and none
/// of a request's overlaps another.
pub(crate) fn scope(input: &[u8]) {
    static SITE: LazyLock<RepoLocation> =
        LazyLock::new(|| RepoLocation::locate(".".as_ref(), true).unwrap());
    let written = Vec::from_iter(String::from_utf8_lossy(input).lines().take(8).map(String::from));
    let Ok(scopes) = ScopeParser::new(&SITE, SITE.root()).scopes(&written) else { return };
    for (at, one) in scopes.iter().enumerate() {
        assert_eq!(scope::join(scope::ROOT, &one.path).as_ref(), Some(&one.path));
        assert!(scopes[..at].iter().all(|other| !other.overlaps(one)), "{scopes:?}");
    }
}

/// A file's text, a line `===`, and an agent's patch or command. What the patch makes of the text
/// is then shown as a unified diff, whose changed lines lead from the one to the other.
pub(crate) fn patch(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (old, patch) = input.split_once("\n===\n").unwrap_or(("", &input));
    let less = Draft::Whole(String::from_utf8(less_a_line(old.as_bytes())).unwrap());
    let drafts = files(patch).into_iter().take(2).chain(files_in_command(patch).pop());
    for new in drafts.map(|(_, draft)| draft).chain([less]).filter_map(|draft| draft.apply(old)) {
        let [before, after] = [old, &new].map(|text| Lines::of(text.as_bytes()));
        undoing(old, &new, &after.all_marks(&before));
        let diff = unified(["file"; 2], Some(old), Some(&new));
        let marked = |mark| diff.split('\n').skip(2).filter(|line| line.starts_with(mark)).count();
        if before != after {
            assert_eq!(before.count() as usize + marked('+'), after.count() as usize + marked('-'));
        }
    }
}

/// The same text as a config, a plan and a handoff. Problems lie in the text, and quoting holds.
pub(crate) fn yaml(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let config = Config::parse(Ok(text.to_string()));
    for problem in &config.problems {
        assert!(text.get(problem.span.clone()).is_some(), "{problem:?}");
    }
    let _ = config.turned_on(Some("main"), false);
    let cursor = text.floor_char_boundary(dice(input).usize(..=text.len()));
    assist::suggestions(&text[..cursor]);
    assist::setting_at(&text, cursor);
    if let Ok(document) = Document::parse("file", text.to_string()) {
        let _ = spec::read(&document, &config.settings.multi_agent);
        let _ = handoff::read(&document);
    }
    let value = yaml::parse(&yaml::quoted(&text)).unwrap().value;
    assert!(matches!(&value, yaml::Value::Scalar(read) if *read == text), "{value:?}");
}

/// An `AGENTS.md`. What it names lies in its text.
pub(crate) fn contract(input: &[u8]) {
    let contract = Contract::read("AGENTS.md", Ok(input.to_vec()));
    let items = contract.owners.iter().chain(&contract.constraints).map(|item| item.range);
    let mentions = contract.dependencies.iter().map(|mention| mention.range);
    let lines = contract.text.split('\n').count() as u32;
    for range in items.chain(mentions).chain(contract.listing.map(|listing| listing.slot)) {
        assert!(range.start <= range.end && range.end.line <= lines, "{range:?}");
    }
}
