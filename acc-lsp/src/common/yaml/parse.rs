//! Parser events to a tree, within limits that no real file reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::conform::{Problem, ProblemKind};
use super::{Entry, Node, Value};

const MAX_DEPTH: usize = 64;
/// How much aliases may add, counting a byte of text or a node as one.
const MAX_ALIASED: usize = 1 << 20;

pub fn parse(text: &str) -> Result<Node, Problem> {
    // The parser takes this for text and stumbles a line later, where nothing looks wrong.
    const TRAP: &str = ":\u{a0}";
    document(text).map_err(|problem| {
        let is_near = |at: &usize| text[*at..problem.span.start].lines().count() <= 2;
        let last = text.get(..problem.span.start).and_then(|before| before.rfind(TRAP));
        last.filter(is_near).map_or(problem.clone(), |at| {
            syntax(at..at + TRAP.len(), "a no-break space follows the colon; type a plain one")
        })
    })
}

fn document(text: &str) -> Result<Node, Problem> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let skipped = text.len() - body.len();
    let mut builder = Builder {
        parser: Parser::new_from_str(body),
        offsets: body.char_indices().map(|(at, _)| (skipped + at) as u32).collect(),
        text,
        anchors: BTreeMap::new(),
        aliased: 0,
    };
    let mut root = Node::default();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => match (&root.value, builder.node(event, span.clone(), 0)?) {
                (_, Node { value: Value::Null, .. }) => {}
                (Value::Null, node) => root = node,
                _ => return Err(syntax(span, "a second document follows the first")),
            },
        }
    }
}

/// The parser's span of a quoted value runs on to the end of a comment after it.
fn quoted_length(written: &str) -> usize {
    let bytes = written.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        match (bytes[0], &bytes[at..]) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (quote, rest) if rest[0] == quote => return at + 1,
            _ => at += 1,
        }
    }
    bytes.len()
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The byte at which each character starts: the parser counts characters.
    offsets: Vec<u32>,
    text: &'a str,
    anchors: BTreeMap<usize, Node>,
    aliased: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Range<usize>), Problem> {
        let next = self.parser.next_event();
        let byte = |at: usize| self.offsets.get(at).map_or(self.text.len(), |at| *at as usize);
        match next {
            Some(Ok((event, span))) => {
                Ok((event, byte(span.start.index())..byte(span.end.index())))
            }
            Some(Err(error)) => {
                let at = error.marker().index();
                Err(syntax(byte(at)..byte(at + 1), error.info()))
            }
            None => Ok((Event::StreamEnd, self.text.len()..self.text.len())),
        }
    }

    fn node(
        &mut self,
        event: Event,
        mut span: Range<usize>,
        depth: usize,
    ) -> Result<Node, Problem> {
        if depth > MAX_DEPTH {
            return Err(syntax(span, &format!("nested deeper than {MAX_DEPTH} levels")));
        }
        let (value, anchor) = match event {
            Event::Alias(anchor) => {
                let Some(node) = self.anchors.get(&anchor).cloned() else {
                    return Err(syntax(span, "an alias refers to the value that holds it"));
                };
                return self.charge(&node, &span, depth).map(|()| Node { span, ..node });
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (Value::Null, anchor)
            }
            Event::Scalar(text, style, anchor, _) => {
                if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) {
                    span.end = span.start + quoted_length(&self.text[span.clone()]);
                }
                (Value::Scalar(text.into_owned()), anchor)
            }
            Event::SequenceStart(anchor, _) => {
                (Value::List(self.children(&mut span, depth)?), anchor)
            }
            Event::MappingStart(anchor, _) => (pair_up(self.children(&mut span, depth)?)?, anchor),
            _ => return Err(syntax(span, "the file ends in the middle of a value")),
        };
        let node = Node { span, value };
        if anchor != 0 {
            self.charge(&node, &node.span, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn children(&mut self, span: &mut Range<usize>, depth: usize) -> Result<Vec<Node>, Problem> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, end) => {
                    span.end = end.end.max(span.start);
                    return Ok(children);
                }
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    /// Counts a copy of `node` against the limits.
    fn charge(&mut self, node: &Node, at: &Range<usize>, depth: usize) -> Result<(), Problem> {
        self.aliased += if let Value::Scalar(text) = &node.value { 1 + text.len() } else { 1 };
        if self.aliased > MAX_ALIASED || depth > MAX_DEPTH {
            return Err(syntax(at.clone(), "aliases expand to more than 1 MiB or 64 levels"));
        }
        match &node.value {
            Value::List(items) => {
                items.iter().try_for_each(|item| self.charge(item, at, depth + 1))
            }
            Value::Map(entries) => entries.iter().try_for_each(|entry| {
                self.aliased += entry.key.len();
                self.charge(&entry.node, at, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}

/// Alternating keys and values to a map, with `<<` merged in.
fn pair_up(nodes: Vec<Node>) -> Result<Value, Problem> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut nodes = nodes.into_iter();
    while let (Some(key), Some(node)) = (nodes.next(), nodes.next()) {
        match key.value {
            Value::Scalar(name) if name == "<<" => {
                merged.extend(node.items().iter().flat_map(Node::entries).cloned());
            }
            Value::Scalar(name) if !seen.insert(name.clone()) => {
                return Err(syntax(key.span, &format!("the key `{name}` appears twice")));
            }
            Value::Scalar(name) => entries.push(Entry { key: name, key_span: key.span, node }),
            _ => return Err(syntax(key.span, "a key must be text")),
        }
    }
    entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
    Ok(Value::Map(entries))
}

fn syntax(span: Range<usize>, cause: &str) -> Problem {
    let message = format!("Not valid YAML: {cause}");
    Problem { kind: ProblemKind::Invalid, key: String::new(), span, message }
}
