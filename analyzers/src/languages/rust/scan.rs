//! Finds Rust's `use`, `mod` and `extern crate` items, its definitions and its inline paths.
//!
//! The scan sees tokens only, so it finds items inside macro calls, where a parser sees none.

use memchr::{memchr, memmem};
use rustc_hash::FxHashSet;

use super::cfg;
use crate::cursor::{BlockComments, Cursor, is_word};
use crate::extract::{MAX_NESTING, Scan, TOO_DEEP};
use crate::facts::{Form, Scope};

pub(super) fn scan(scan: &mut Scan) -> Result<(), &'static str> {
    let cursor = Cursor { block_comments: BlockComments::Nested, ..Cursor::new(scan.text) };
    let mut scanner = Scanner {
        scan,
        cursor,
        lead: Lead::default(),
        attribute: None,
        outer: Vec::new(),
        modules: 0,
        mentioned: FxHashSet::default(),
    };
    while let Some(byte) = scanner.cursor.skip_trivia() {
        scanner.token(byte)?;
    }
    Ok(())
}

struct Scanner<'s, 'a> {
    scan: &'s mut Scan<'a>,
    cursor: Cursor<'a>,
    lead: Lead,
    /// The attribute being scanned: its start, its open brackets and what led up to it.
    attribute: Option<(usize, usize, Lead)>,
    /// The scope to return to for each open brace.
    outer: Vec<Scope>,
    modules: u32,
    mentioned: FxHashSet<(&'a [u8], Form, u32)>,
}

/// What the tokens just before the cursor mean for the next one.
#[derive(Copy, Clone, Default)]
struct Lead {
    /// The start of the first attribute that may set a `path`.
    attributes: Option<usize>,
    visibility: Option<usize>,
    inactive: bool,
    /// A brace here holds items of the scope around it: `cfg_rt! {`, `if #[cfg(a)] {`, `else {`.
    transparent: bool,
}

impl<'a> Scanner<'_, 'a> {
    fn token(&mut self, byte: u8) -> Result<(), &'static str> {
        let (start, lead) = (self.cursor.at, std::mem::take(&mut self.lead));
        if is_word(byte) {
            return self.word(lead);
        }
        if byte == b'"' {
            self.cursor.string(true);
            self.lead.transparent = true;
            return Ok(());
        }
        self.cursor.at += 1;
        match (byte, &mut self.attribute) {
            (b'\'', _) => skip_character(&mut self.cursor),
            (b'#', _) if self.cursor.eat("[") => self.attribute = Some((start, 1, lead)),
            (b'[', Some((_, open, _))) => *open += 1,
            (b']', Some((start, 1, before))) => {
                let sets_path = memmem::find(&self.cursor.text[*start..self.cursor.at], b"path");
                let attributes = before.attributes.or(sets_path.map(|_| *start));
                let inactive = before.inactive
                    || cfg::is_inactive(Cursor { at: *start + 2, ..self.cursor.consumed() });
                self.lead = Lead { attributes, visibility: None, inactive, transparent: true };
                self.attribute = None;
            }
            (b']', Some((_, open, _))) => *open -= 1,
            (b'=', _) => self.lead.transparent = self.cursor.eat(">"),
            (b'{', _) => {
                self.open_brace()?;
                if !lead.transparent {
                    self.scan.open_block();
                }
            }
            (b'}', _) => self.scan.scope = self.outer.pop().unwrap_or_default(),
            _ => {}
        }
        Ok(())
    }

    fn open_brace(&mut self) -> Result<(), &'static str> {
        self.outer.push(self.scan.scope);
        if self.outer.len() > MAX_NESTING { Err(TOO_DEEP) } else { Ok(()) }
    }

    fn word(&mut self, lead: Lead) -> Result<(), &'static str> {
        let start = self.cursor.at;
        let item = lead.visibility.unwrap_or(start);
        self.scan.inactive = lead.inactive;
        let word = self.cursor.word();
        let mut ahead = self.cursor;
        match word {
            b"r" | b"br" | b"cr" if skip_raw_string(&mut self.cursor) => {}
            b"r" if self.cursor.eat("#") => {
                self.cursor.word();
                self.path(start);
            }
            b"pub" => {
                skip_restriction(&mut self.cursor);
                self.lead = Lead { visibility: Some(start), ..lead };
            }
            b"use" => self.use_item(item)?,
            b"extern" if ahead.next_word() == b"crate" => {
                self.cursor = ahead;
                self.use_item(item)?;
            }
            b"mod" => self.module(lead.attributes.unwrap_or(item))?,
            b"else" => self.lead.transparent = true,
            b"macro_rules" if self.cursor.eat("!") => {
                let name = identifier(&mut self.cursor);
                self.scan.define(name);
                self.scan.directive(Form::Macro, self.cursor.at - name.len()..self.cursor.at);
            }
            b"fn" | b"struct" | b"enum" | b"union" | b"trait" | b"type" | b"const" | b"static"
                if self.scan.scope.block == 0 =>
            {
                let name = identifier(&mut ahead);
                let is_modifier = matches!(name, b"mut" | b"ref");
                self.scan.define(if is_modifier { identifier(&mut ahead) } else { name });
            }
            _ => self.path(start),
        }
        Ok(())
    }

    /// Takes the rest of a `use` or `extern crate` item, up to the first token that cannot be
    /// part of one, so that a half-typed item ends before the next.
    fn use_item(&mut self, start: usize) -> Result<(), &'static str> {
        let (mut end, mut open, mut after_name) = (self.cursor.at, 0, false);
        let keyword_end = end;
        while let Some(byte) = self.cursor.skip_trivia() {
            let mut ahead = self.cursor;
            match byte {
                _ if is_word(byte) => {
                    let is_raw = ahead.eat("r#");
                    let word = ahead.word();
                    if (after_name && word != b"as") || (!is_raw && starts_item(word)) {
                        break;
                    }
                    after_name = word != b"as";
                }
                b':' | b',' | b'*' | b'{' => open += usize::from(byte == b'{'),
                b'}' if open > 0 => open -= 1,
                _ => break,
            }
            if !is_word(byte) {
                (ahead.at, after_name) = (ahead.at + 1, byte == b'}');
            }
            if open > MAX_NESTING {
                return Err(TOO_DEEP);
            }
            (self.cursor, end) = (ahead, ahead.at);
        }
        if end > keyword_end {
            let dangling = if self.cursor.text[..end].ends_with(b"::") { "{self}" } else { "" };
            self.scan.statement("", start..end, &[dangling, &"}".repeat(open), ";"].concat());
        }
        Ok(())
    }

    fn module(&mut self, start: usize) -> Result<(), &'static str> {
        let mut ahead = self.cursor;
        let name = identifier(&mut ahead);
        let end = ahead.at;
        let is_raw = ahead.text[..end - name.len()].ends_with(b"#");
        if name.is_empty() || name.starts_with(b"$") || (starts_item(name) && !is_raw) {
            return Ok(());
        }
        self.cursor = ahead;
        if self.cursor.skip_trivia() != Some(b'{') {
            self.scan.statement("", start..end, ";");
            return Ok(());
        }
        let imports = self.scan.statement("", start..end, " {}");
        let opened = imports.iter().filter(|import| import.form == Form::InlineModule).count();
        if opened > 0 {
            self.cursor.at += 1;
            self.open_brace()?;
            self.modules += opened as u32;
            self.scan.scope = Scope { module: self.modules, block: 0 };
        }
        Ok(())
    }

    /// Takes the rest of a path whose first segment ends at the cursor.
    fn path(&mut self, start: usize) {
        let (text, first_end) = (self.cursor.text, self.cursor.at);
        while self.cursor.sees("::") && text.get(self.cursor.at + 2).copied().is_some_and(is_word) {
            self.cursor.at += 2;
            self.cursor.eat("r#");
            self.cursor.word();
        }
        let (end, first) = (self.cursor.at, &text[start..first_end]);
        let is_macro = self.cursor.sees("!") && !self.cursor.sees("!=");
        // A path from a type starts at a name that a `use` has brought in already.
        let from_module = !first[0].is_ascii_uppercase() && !matches!(first, b"std" | b"core");
        let form = if end > first_end { Form::Use } else { Form::Macro };
        if (if form == Form::Use { from_module } else { is_macro })
            && self.scan.references
            && self.mentioned.insert((&text[start..end], form, self.scan.scope.module))
        {
            self.scan.mention(form, start..end);
        }
        if is_macro {
            self.cursor.at += 1;
            self.lead.transparent = true;
            self.macro_call(text[start..end].rsplit(|&byte| byte == b':').next().unwrap_or(first));
        }
    }

    fn macro_call(&mut self, name: &[u8]) {
        match name {
            b"include" | b"include_str" | b"include_bytes" if self.cursor.eat("(") => {
                if self.cursor.skip_trivia() == Some(b'"')
                    && let Some(file) = self.cursor.string(false)
                {
                    self.scan.mention(Form::File, file);
                }
            }
            // These hold code for some other crate.
            b"quote" | b"quote_spanned" | b"parse_quote" => skip_group(&mut self.cursor),
            _ => {}
        }
    }
}

fn starts_item(word: &[u8]) -> bool {
    let keywords = "use pub mod fn struct enum impl trait type const static extern let unsafe";
    word.len() <= 6 && keywords.split(' ').any(|keyword| keyword.as_bytes() == word)
}

fn identifier<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    cursor.skip_trivia();
    cursor.eat("r#");
    cursor.word()
}

/// Skips the `(crate)` of `pub(crate)`.
fn skip_restriction(cursor: &mut Cursor) {
    let mut ahead = *cursor;
    ahead.skip_trivia();
    if ahead.eat("(") && matches!(ahead.next_word(), b"crate" | b"super" | b"self" | b"in") {
        while !ahead.next_word().is_empty() || ahead.eat("::") {}
        if ahead.eat(")") {
            *cursor = ahead;
        }
    }
}

/// After a `'`, skips a character literal or the name of a lifetime.
fn skip_character(cursor: &mut Cursor) {
    if cursor.sees("\\") {
        cursor.skip_escape();
        let end = cursor.rest().iter().take(10).position(|&byte| byte == b'\'');
        cursor.at += end.map_or(0, |end| end + 1);
    } else if cursor.rest().get(1) == Some(&b'\'') {
        cursor.at += 2;
    } else {
        cursor.word();
        cursor.eat("'");
    }
}

/// After an `r`, skips a raw string if one starts here.
fn skip_raw_string(cursor: &mut Cursor) -> bool {
    let rest = cursor.rest();
    let hashes = &rest[..rest.iter().take_while(|&&byte| byte == b'#').count()];
    if rest.get(hashes.len()) != Some(&b'"') {
        return false;
    }
    cursor.at += hashes.len() + 1;
    while cursor.jump(memchr(b'"', cursor.rest())).is_some() {
        cursor.at += 1;
        if cursor.rest().starts_with(hashes) {
            cursor.at += hashes.len();
            break;
        }
    }
    true
}

/// Skips a bracketed group of tokens.
fn skip_group(cursor: &mut Cursor) {
    let mut open = 0_usize;
    while let Some(byte) = cursor.skip_trivia() {
        if byte == b'"' {
            cursor.string(true);
        } else if is_word(byte) {
            if matches!(cursor.word(), b"r" | b"br" | b"cr") {
                skip_raw_string(cursor);
            }
        } else {
            cursor.at += 1;
            match byte {
                b'\'' => skip_character(cursor),
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
        }
        if open == 0 {
            return;
        }
    }
}
