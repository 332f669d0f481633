//! From a file's bytes to its [`Facts`].
//!
//! Parsing whole files would cost ten times everything else together. So a language's scanner
//! finds the import statements, and tree-sitter parses each on its own, which also keeps a syntax
//! error from spreading. A statement that occurs in many files is parsed once.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use dashmap::DashMap;
use memchr::memchr_iter;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use tree_sitter::{Node, Parser};

use crate::facts::{Facts, Form, Import, Mention, Scope, Site, Statement, Symbol};
use crate::language::Analyzer;
use crate::parse::Budget;
use crate::{Detail, Files, Language, MAX_FILE_BYTES};

/// How deep the constructs that a scanner tracks may nest.
pub(crate) const MAX_NESTING: usize = 256;
pub(crate) const TOO_DEEP: &str = "it is nested too deeply";
const MAX_STATEMENT_BYTES: usize = 1 << 20;

type Parsed = DashMap<Box<[u8]>, Arc<[Import]>, FxBuildHasher>;

/// The facts of each file in order, or the reason that it is skipped.
pub(crate) fn extract(
    sources: &[(Arc<str>, Language)],
    files: &dyn Files,
    detail: Detail,
) -> Vec<Result<Facts, String>> {
    let parsed = Language::ALL.map(|_| Parsed::default());
    let one = |parser: &mut Parser, (path, language): &(Arc<str>, Language)| {
        let text = read(files, path, MAX_FILE_BYTES)?;
        let mut scan = Scan {
            path,
            text: &text,
            references: detail == Detail::All,
            scope: Scope::default(),
            inactive: false,
            facts: Facts::default(),
            analyzer: language.analyzer(),
            parser,
            parsed: &parsed[*language as usize],
            last: Site::default(),
        };
        (scan.analyzer.scan)(&mut scan)?;
        Ok(scan.finish())
    };
    match sources {
        // A keystroke should not wait for another thread to wake.
        [source] => vec![one(&mut Parser::new(), source)],
        _ => sources.par_iter().map_init(Parser::new, one).collect(),
    }
}

/// Reads a source file or manifest, or says why it is skipped.
pub(crate) fn read(files: &dyn Files, path: &str, limit: u64) -> Result<Vec<u8>, String> {
    let text = files.read(path).map_err(|error| error.to_string())?;
    if text.len() as u64 > limit {
        return Err(format!("it is larger than {} MiB", limit >> 20));
    }
    if matches!(text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err("it is UTF-16, and not UTF-8".into());
    }
    if is_binary(&text) {
        return Err("it is binary".into());
    }
    Ok(text)
}

/// Only the start counts, since a string literal further on may hold a NUL.
pub(crate) fn is_binary(text: &[u8]) -> bool {
    text[..text.len().min(512)].contains(&0)
}

/// One file being scanned: the scanner reports to it what it finds.
pub(crate) struct Scan<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: &'a [u8],
    /// Whether mentions are wanted.
    pub(crate) references: bool,
    /// The scope of what is reported next.
    pub(crate) scope: Scope,
    /// Whether the next statement is [`Statement::inactive`].
    pub(crate) inactive: bool,
    facts: Facts,
    analyzer: &'static Analyzer,
    parser: &'a mut Parser,
    parsed: &'a Parsed,
    /// Rows are counted from here, so that each line break is counted about once.
    last: Site,
}

impl Scan<'_> {
    /// Parses an import statement, with what the scanner left out of it: `opener`, which is on
    /// one line, and `closer`.
    pub(crate) fn statement(
        &mut self,
        opener: &str,
        range: Range<usize>,
        closer: &str,
    ) -> &[Import] {
        if range.len() > MAX_STATEMENT_BYTES {
            return &[];
        }
        let written = &self.text[range.clone()];
        let text = match (opener, closer) {
            ("", "") => Cow::Borrowed(written),
            _ => Cow::Owned([opener.as_bytes(), written, closer.as_bytes()].concat()),
        };
        let known = self.parsed.get(&*text).map(|imports| imports.clone());
        let imports = known.unwrap_or_else(|| {
            let mut imports = parse(self.parser, self.analyzer, &text);
            for site in imports.iter_mut().flat_map(Import::sites) {
                let unpad =
                    |at: u32| at.saturating_sub(opener.len() as u32).min(range.len() as u32);
                (site.start, site.end) = (unpad(site.start), unpad(site.end));
            }
            self.parsed.entry(text.into()).insert(imports.into()).clone()
        });
        self.push(range, imports)
    }

    /// Adds an import that is no syntax of the grammar, with `range` as its specifier.
    pub(crate) fn directive(&mut self, form: Form, range: Range<usize>) {
        let site = Site { start: 0, end: range.len() as u32, row: 0 };
        let import = Import::new(String::from_utf8_lossy(&self.text[range.clone()]), site);
        self.push(range, Arc::new([Import { form, ..import }]));
    }

    pub(crate) fn mention(&mut self, form: Form, range: Range<usize>) {
        if self.references {
            let text = String::from_utf8_lossy(&self.text[range.clone()]).into();
            let site = self.site(range);
            self.facts.mentions.push(Mention { form, text, site, scope: self.scope });
        }
    }

    pub(crate) fn define(&mut self, name: &[u8]) {
        if self.scope.block == 0 && !name.is_empty() {
            self.facts.definitions.push((Symbol::of(name), self.scope.module));
        }
    }

    /// Enters a new block inside the current one.
    pub(crate) fn open_block(&mut self) {
        self.facts.blocks.push(self.scope.block);
        self.scope.block = self.facts.blocks.len() as u32;
    }

    fn push(&mut self, range: Range<usize>, imports: Arc<[Import]>) -> &[Import] {
        let origin = self.site(range);
        let (scope, inactive) = (self.scope, self.inactive);
        &self.facts.statements.push_mut(Statement { imports, origin, scope, inactive }).imports
    }

    fn site(&mut self, range: Range<usize>) -> Site {
        let breaks = |from, to| memchr_iter(b'\n', &self.text[from..to]).count() as u32;
        let last = self.last.start as usize;
        let row = if range.start < last {
            self.last.row - breaks(range.start, last)
        } else {
            self.last.row + breaks(last, range.start)
        };
        self.last = Site { start: range.start as u32, end: range.end as u32, row };
        self.last
    }

    fn finish(self) -> Facts {
        let mut facts = self.facts;
        facts.definitions.sort_unstable();
        facts.definitions.dedup();
        facts.definitions.shrink_to_fit();
        facts.statements.shrink_to_fit();
        facts
    }
}

fn parse(parser: &mut Parser, analyzer: &Analyzer, text: &[u8]) -> Vec<Import> {
    let grammar = (analyzer.grammar)();
    if parser.language().is_none_or(|current| *current != grammar) {
        parser.set_language(&grammar).expect("the grammars are built for this tree-sitter");
    }
    let tree = Budget::for_bytes(text.len()).parse(parser, text);
    tree.map_or_else(Vec::new, |tree| read_tree(tree.root_node(), analyzer, text))
}

/// Offers each node to the analyzer, those under an error too, without recursion.
fn read_tree(root: Node, analyzer: &Analyzer, text: &[u8]) -> Vec<Import> {
    let mut imports = Vec::new();
    let mut walk = root.walk();
    loop {
        if !(analyzer.read)(walk.node(), text, &mut imports) && walk.goto_first_child() {
            continue;
        }
        while !walk.goto_next_sibling() {
            if !walk.goto_parent() {
                return imports;
            }
        }
    }
}

pub(crate) fn text_of<'a>(node: Node, text: &'a [u8]) -> Cow<'a, str> {
    String::from_utf8_lossy(&text[node.byte_range()])
}

/// The text of a node's field, if it has that field.
pub(crate) fn field_text(node: Node, field: &str, text: &[u8]) -> Option<Box<str>> {
    node.child_by_field_name(field).map(|child| text_of(child, text).into())
}

/// A node's named children, without comments.
pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra() || it.is_error()).collect()
}

#[cfg(test)]
mod tests;
