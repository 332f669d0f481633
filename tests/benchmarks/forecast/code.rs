//! A package's files, and edits to them by their syntax trees.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

pub(super) use self::Language::{Go, Python, Rust, TypeScript};

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(super) enum Language {
    TypeScript,
    Python,
    Rust,
    Go,
}

pub(super) type Edit = (Range<usize>, String);

#[derive(Clone, Hash, PartialEq)]
pub(super) struct Code {
    pub(super) language: Language,
    pub(super) files: BTreeMap<String, String>,
}

impl Language {
    pub(super) const ALL: [Self; 4] = [TypeScript, Python, Rust, Go];

    /// This language's entry of a list in the order of [`Self::ALL`].
    pub(super) fn pick<T: Copy>(self, each: [T; 4]) -> T {
        each[self as usize]
    }

    pub(super) fn extension(self) -> &'static str {
        self.pick([".ts", ".py", ".rs", ".go"])
    }

    pub(super) fn comment(self, words: &str) -> String {
        format!("{} {words}\n", if self == Python { "#" } else { "//" })
    }

    pub(super) fn parse(self, text: &str) -> Tree {
        let grammar = self.pick([
            tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            tree_sitter_python::LANGUAGE,
            tree_sitter_rust::LANGUAGE,
            tree_sitter_go::LANGUAGE,
        ]);
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).unwrap();
        parser.parse(text, None).unwrap()
    }
}

impl Code {
    pub(super) fn sources(&self) -> impl Iterator<Item = (&String, &String)> {
        self.files.iter().filter(|(path, _)| path.ends_with(self.language.extension()))
    }

    /// Calls `visit` with the path, the file's text and the node of each token that reads `word`.
    pub(super) fn mentions(&self, word: &str, mut visit: impl FnMut(&str, &str, Node)) {
        for (path, text) in self.sources().filter(|(_, text)| text.contains(word)) {
            let tree = self.language.parse(text);
            for (at, _) in text.match_indices(word) {
                let node = tree.root_node().descendant_for_byte_range(at, at + word.len());
                let is_name = |node: &Node| {
                    node.kind().ends_with("identifier")
                        || (node.kind() == "string_content" && listing(text, *node).is_some())
                };
                if let Some(node) = node.filter(is_name).filter(|it| of(text, *it) == word) {
                    visit(path, text, node);
                }
            }
        }
    }

    /// Makes the edits that `edit` asks for at each token that reads `word`.
    pub(super) fn rewrite(&mut self, word: &str, edit: impl Fn(&str, Node) -> Option<Edit>) {
        let mut edits = BTreeMap::<String, Vec<Edit>>::new();
        self.mentions(word, |path, text, node| {
            edits.entry(path.to_owned()).or_default().extend(edit(text, node));
        });
        edits.into_iter().for_each(|(path, edits)| self.edit(&path, edits));
    }

    /// Of edits that overlap, the one that starts last is made.
    pub(super) fn edit(&mut self, path: &str, mut edits: Vec<Edit>) {
        edits.sort_by_key(|(range, _)| range.start);
        let (text, mut limit) = (self.files.get_mut(path).unwrap(), usize::MAX);
        for (range, new) in edits.into_iter().rev() {
            if range.end <= limit {
                limit = range.start;
                text.replace_range(range, &new);
            }
        }
    }

    pub(super) fn append(&mut self, path: &str, text: &str) {
        self.files.entry(path.to_owned()).or_default().push_str(text);
    }

    pub(super) fn rename_file(&mut self, from: &str, to: &str) {
        let text = self.files.remove(from).unwrap();
        self.files.insert(to.to_owned(), text);
    }
}

pub(super) fn of<'a>(text: &'a str, node: Node) -> &'a str {
    &text[node.byte_range()]
}

/// Named children, without comments.
pub(super) fn children(node: Node) -> Vec<Node> {
    let all = Vec::from_iter(node.named_children(&mut node.walk()));
    all.into_iter().filter(|child| !child.kind().ends_with("comment")).collect()
}

pub(super) fn descendants(node: Node) -> Vec<Node> {
    [node].into_iter().chain(children(node).into_iter().flat_map(descendants)).collect()
}

pub(super) fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

/// Whether a statement only imports or passes on names.
pub(super) fn is_listing(text: &str, node: Node) -> bool {
    match node.kind() {
        "import_statement" | "import_from_statement" | "use_declaration" | "import_spec" => true,
        "export_statement" => node.child_by_field_name("declaration").is_none(),
        "mod_item" => node.child_by_field_name("body").is_none(),
        "expression_statement" => of(text, node).starts_with("__all__"),
        _ => false,
    }
}

pub(super) fn listing<'a>(text: &str, token: Node<'a>) -> Option<Node<'a>> {
    ancestors(token).find(|node| is_listing(text, *node))
}

/// The call whose callee ends in `token`, and its arguments.
pub(super) fn call_of(token: Node) -> Option<(Node, Node)> {
    let callee =
        ancestors(token).take_while(|node| node.end_byte() == token.end_byte()).find(|node| {
            node.parent().and_then(|call| call.child_by_field_name("function")) == Some(*node)
        })?;
    let call = callee.parent()?;
    Some((call, call.child_by_field_name("arguments")?))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// `text` with each whole word put through `new`.
pub(super) fn map_words(text: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_' && c != '.';
    let piece = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        new(word).unwrap_or_else(|| word.to_owned()) + &piece[word.len()..]
    };
    text.split_inclusive(is_gap).map(piece).collect()
}

pub(super) fn dir_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(dir, _)| dir)
}

pub(super) fn stem_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap().split('.').next().unwrap()
}
