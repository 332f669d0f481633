//! The words of a Dependencies section that may be paths. Whether they are is for the graph to say.

use std::ops::Range as Bytes;

use super::blocks::{Block, Piece};
use crate::common::diagnostics::{Locator, Range};

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub text: String,
    pub range: Range,
    /// Whether the mention is a whole entry, and not a word in a sentence.
    pub stands_alone: bool,
    /// Whether the mention is in backticks or is a link.
    pub is_marked: bool,
    /// A link's target, which starts at the contract's directory.
    pub is_link: bool,
}

#[derive(PartialEq)]
enum Token {
    Word {
        text: String,
        span: Bytes<usize>,
        is_marked: bool,
        is_link: bool,
    },
    /// A comma, or "and".
    Separator,
    Colon,
    Dash,
    Break,
}

pub(super) fn find(text: &str, blocks: &[Block], locator: &Locator) -> Vec<Mention> {
    let (mut mentions, mut denied_below) = (Vec::new(), None);
    for block in blocks {
        if denied_below.is_some_and(|depth| block.depth > depth) {
            continue;
        }
        let tokens = tokens(text, block);
        // "Must not use:" and "### Used by" speak for all that is listed under them.
        let is_label = block.depth == 0 || tokens.last() == Some(&Token::Colon);
        let denies = is_label && (0..tokens.len()).any(|at| is_denial(&tokens[at..]));
        denied_below = denies.then_some(block.depth);
        if block.depth > 0 {
            mentions.extend(in_block(&tokens, block, locator));
        }
    }
    mentions
}

/// Whether `tokens` start with words after which a path is not depended on.
fn is_denial(tokens: &[Token]) -> bool {
    let word = |at: usize| match tokens.get(at) {
        Some(Token::Word { text, is_marked: false, .. }) => text.to_lowercase(),
        _ => String::new(),
    };
    match &*word(0) {
        "not" | "never" | "no" | "none" | "cannot" | "don't" | "except" | "forbidden" => true,
        "dependents" | "consumers" => true,
        "used" | "imported" | "called" | "consumed" | "on" => word(1) == "by",
        _ => false,
    }
}

fn in_block(tokens: &[Token], block: &Block, locator: &Locator) -> Vec<Mention> {
    let is_pathlike = |token: &Token| match token {
        Token::Word { text, is_marked, .. } => *is_marked || text.contains('/'),
        _ => false,
    };
    let mut mentions = Vec::new();
    let (mut at_entry, mut after_path, mut in_remark) = (true, false, false);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Break if !block.is_item || !in_remark => {
                (at_entry, after_path, in_remark) = (true, false, false)
            }
            _ if in_remark => {}
            Token::Dash => in_remark = true,
            Token::Colon if after_path => in_remark = true,
            Token::Colon | Token::Separator | Token::Break => at_entry = true,
            Token::Word { .. } if is_denial(&tokens[at..]) => in_remark = true,
            Token::Word { text, span, is_marked, is_link } => {
                let next = tokens.get(at + 1);
                let ends_entry = next.is_none_or(|next| {
                    !matches!(next, Token::Word { .. }) || (is_pathlike(token) && is_pathlike(next))
                });
                // "runtime: src/a" has a label, and "db: storage" a directory.
                let is_label = next == Some(&Token::Colon)
                    && !is_pathlike(token)
                    && tokens.get(at + 2).is_none_or(is_pathlike);
                let stands_alone = at_entry && ends_entry && !is_label;
                if (stands_alone || is_pathlike(token))
                    && !text.contains("{{")
                    && !text.contains("}}")
                {
                    let (text, range) = (text.clone(), locator.range(span));
                    mentions.push(Mention {
                        text,
                        range,
                        stands_alone,
                        is_marked: *is_marked,
                        is_link: *is_link,
                    });
                }
                after_path = is_pathlike(token);
                at_entry &= after_path;
            }
        }
    }
    mentions
}

/// Leaves out remarks in brackets, which may run over several lines.
fn tokens(text: &str, block: &Block) -> Vec<Token> {
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    for piece in &block.pieces {
        match piece {
            Piece::Raw(span) => scan(text, span.clone(), &mut depth, &mut tokens),
            _ if depth > 0 => {}
            Piece::Break => tokens.push(Token::Break),
            Piece::Code(code, _) if code == "-" => tokens.push(Token::Dash),
            Piece::Code(code, span) => tokens.push(marked(text, code, span, false)),
            Piece::Link(target, span) => {
                tokens.push(marked(text, target.split('#').next().unwrap_or(target), span, true))
            }
        }
    }
    tokens
}

fn marked(source: &str, text: &str, span: &Bytes<usize>, is_link: bool) -> Token {
    let inner =
        source[span.clone()].rfind(text).map(|at| span.start + at..span.start + at + text.len());
    let text = if is_link {
        percent_encoding::percent_decode_str(text).decode_utf8_lossy()
    } else {
        text.into()
    };
    Token::Word {
        text: text.into_owned(),
        span: inner.unwrap_or(span.clone()),
        is_marked: true,
        is_link,
    }
}

fn scan(text: &str, span: Bytes<usize>, depth: &mut usize, tokens: &mut Vec<Token>) {
    let mut start = span.start;
    // Brackets that open a path's component, as in `app/(shop)/[id]`, belong to the path.
    let mut in_name = 0_usize;
    for (at, c) in text[span.clone()]
        .char_indices()
        .map(|(at, c)| (span.start + at, c))
        .chain([(span.end, ' ')])
    {
        match c {
            '(' | '[' if *depth == 0 && (in_name > 0 || text[start..at].ends_with('/')) => {
                in_name += 1
            }
            ')' | ']' if in_name > 0 => in_name -= 1,
            _ if c.is_whitespace() || "()[],;\u{2013}\u{2014}".contains(c) => {
                if *depth == 0 {
                    word(text, start..at, tokens);
                    tokens.extend(",;".contains(c).then_some(Token::Separator));
                    tokens.extend("\u{2013}\u{2014}".contains(c).then_some(Token::Dash));
                }
                *depth = (*depth + usize::from("([".contains(c)))
                    .saturating_sub(usize::from(")]".contains(c)));
                (start, in_name) = (at + c.len_utf8(), 0);
            }
            _ => {}
        }
    }
}

fn word(text: &str, span: Bytes<usize>, tokens: &mut Vec<Token>) {
    let written = &text[span.clone()];
    let unwrapped = written.trim_start_matches(['*', '"', '\'']);
    let has_colon = unwrapped.trim_end_matches('*').ends_with(':');
    let mut name = unwrapped.trim_end_matches(['*', '"', '\'', ':', '!', '?']);
    if !name.ends_with("..") {
        name = name.strip_suffix('.').unwrap_or(name).trim_end_matches('*');
    }
    let start = span.end - unwrapped.len();
    match name {
        "" => {}
        "-" | "--" | "->" | "\u{2192}" | "#" => tokens.push(Token::Dash),
        "and" | "&" | "+" => tokens.push(Token::Separator),
        _ => tokens.push(Token::Word {
            text: name.replace("\\_", "_"),
            span: start..start + name.len(),
            is_marked: false,
            is_link: false,
        }),
    }
    tokens.extend(has_colon.then_some(Token::Colon));
}
