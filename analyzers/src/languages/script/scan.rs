//! Finds the imports and exports of TypeScript and JavaScript among strings, comments, regular
//! expressions and template literals.

use std::ops::Range;

use memchr::{memchr3, memmem};

use crate::Language;
use crate::cursor::{BlockComments, ByteSet, Cursor, is_word};
use crate::extract::Scan;
use crate::facts::Form;

/// `p` and `q` are the rarest letters that `import`, `export` and `require` can be found by.
static STOPS: ByteSet = ByteSet::of(b"/'\"`{}pq");

pub(super) fn scan(scan: &mut Scan) -> Result<(), &'static str> {
    let mut cursor = Cursor::new(scan.text);
    if cursor.sees("#!") {
        cursor.skip_line();
    }
    let mut scanner = Scanner {
        is_javascript: Language::of(scan.path) == Some(Language::JavaScript),
        scan,
        comments: 0..cursor.at,
        cursor,
        depth: 0,
        templates: Vec::new(),
        no_regex_before: 0,
    };
    while let Some(byte) = scanner.cursor.seek(&STOPS) {
        scanner.stop(byte);
    }
    Ok(())
}

struct Scanner<'s, 'a> {
    scan: &'s mut Scan<'a>,
    cursor: Cursor<'a>,
    is_javascript: bool,
    /// The number of open braces.
    depth: usize,
    /// The depth at which each open `${` returns to its template.
    templates: Vec<usize>,
    /// The latest run of comments, from the end of the token before it.
    comments: Range<usize>,
    /// Keeps a failed search for the end of a regular expression from being repeated.
    no_regex_before: usize,
}

impl<'a> Scanner<'_, 'a> {
    fn stop(&mut self, byte: u8) {
        let at = self.cursor.at;
        match byte {
            b'p' | b'q' => self.keyword(),
            b'/' => self.slash(),
            // An apostrophe inside a word is JSX text.
            b'\'' | b'"' if !ends_with_name(&self.cursor.text[..at]) => {
                self.cursor.string(false);
            }
            _ => {
                self.cursor.at += 1;
                match byte {
                    b'`' => self.template(),
                    b'{' => self.depth += 1,
                    b'}' if self.templates.pop_if(|depth| *depth == self.depth).is_some() => {
                        self.template()
                    }
                    b'}' => self.depth = self.depth.saturating_sub(1),
                    _ => {}
                }
            }
        }
    }

    /// Skips template text, up to its end or into its next substitution.
    fn template(&mut self) {
        while let Some(byte) = self.cursor.jump(memchr3(b'`', b'\\', b'$', self.cursor.rest())) {
            if byte == b'\\' {
                self.cursor.skip_escape();
            } else if self.cursor.eat("${") {
                return self.templates.push(self.depth);
            } else {
                self.cursor.at += 1;
                if byte == b'`' {
                    return;
                }
            }
        }
    }

    /// The text up to the end of the last token before `at`.
    fn code_before(&self, at: usize) -> &'a [u8] {
        let text = self.cursor.text[..at].trim_ascii_end();
        if text.len() <= self.comments.end {
            &text[..self.comments.start.min(text.len())]
        } else {
            text
        }
    }

    fn slash(&mut self) {
        let start = self.cursor.at;
        let before = self.code_before(start);
        let is_block = self.cursor.sees("/*");
        if self.cursor.comment() {
            let comment = &self.cursor.text[start..self.cursor.at];
            if is_block && !comment.ends_with(b"*/") {
                // It is half typed, or a glob in JSX text.
                (self.cursor.block_comments, self.cursor.at) = (BlockComments::Over, start + 2);
                return;
            }
            self.comments = before.len()..self.cursor.at;
            if before.is_empty() && comment.starts_with(b"///") {
                self.reference_path(start);
            } else if self.is_javascript && self.scan.references && comment.starts_with(b"/**") {
                self.documented_types(start);
            }
            return;
        }
        self.cursor.at += 1;
        if start >= self.no_regex_before && expects_operand(before) {
            self.regex();
        }
    }

    fn regex(&mut self) {
        static STOPS: ByteSet = ByteSet::of(b"/\\[]\n");
        let (mut ahead, mut in_class) = (self.cursor, false);
        while let Some(byte) = ahead.seek(&STOPS).filter(|&byte| byte != b'\n') {
            ahead.at += 1 + usize::from(byte == b'\\');
            match byte {
                b'/' if !in_class => return self.cursor = ahead,
                b'[' | b']' => in_class = byte == b'[',
                _ => {}
            }
        }
        self.no_regex_before = ahead.at;
    }

    /// `/// <reference path="a.ts" />`
    fn reference_path(&mut self, start: usize) {
        let mut comment = Cursor { at: start + 3, ..self.cursor.consumed() };
        let mut expect = |token| comment.skip_trivia().is_some() && comment.eat(token);
        if expect("<reference")
            && expect("path")
            && expect("=")
            && let Some(file) = literal(&mut comment)
        {
            self.scan.directive(Form::File, file);
        }
    }

    /// JSDoc's `import("a")` and `@import { B } from "a"`.
    fn documented_types(&mut self, start: usize) {
        let mut comment = Cursor { at: start, ..self.cursor.consumed() };
        while comment.jump(memmem::find(comment.rest(), b"import")).is_some() {
            let is_tag = comment.text[comment.at - 1] == b'@';
            comment.word();
            let is_import = if is_tag { skip_clause(&mut comment) } else { comment.eat("(") };
            if is_import && let Some(specifier) = literal(&mut comment) {
                self.scan.mention(Form::Use, specifier);
            }
        }
    }

    /// Looks at the word whose third letter is at the cursor.
    fn keyword(&mut self) {
        let (text, start) = (self.cursor.text, self.cursor.at.saturating_sub(2));
        self.cursor.word();
        let word = &text[start..self.cursor.at];
        if !matches!(word, b"import" | b"export" | b"require") {
            return;
        }
        let before = self.code_before(start);
        let is_member = before.ends_with(b".") && !before.ends_with(b"...");
        let is_suffix =
            before.len() == start && before.last().is_some_and(|&it| is_word(it) || it == b'#');
        match word {
            _ if is_member || is_suffix => {}
            b"export" => self.export(start),
            b"import" if !matches!(self.next_byte(), Some(b'(' | b'.')) => self.import(start),
            _ => self.call(start),
        }
    }

    fn next_byte(&self) -> Option<u8> {
        { self.cursor }.skip_trivia()
    }

    /// `import("a")` and `require("a")`.
    fn call(&mut self, start: usize) {
        let mut ahead = self.cursor;
        ahead.skip_trivia();
        if ahead.eat("(") && literal(&mut ahead).is_some() {
            self.cursor = ahead;
            if matches!(ahead.skip_trivia(), Some(b')' | b',')) {
                self.scan.statement("", start..self.cursor.at, ");");
            }
        }
    }

    /// Ends the statement at its specifier, since the grammar trips over some attributes.
    fn import(&mut self, start: usize) {
        let mut ahead = self.cursor;
        let closer = if skip_clause(&mut ahead) {
            ";"
        } else if ahead.eat("=") && ahead.next_word() == b"require" && ahead.eat("(") {
            ");"
        } else {
            return;
        };
        if literal(&mut ahead).is_some() {
            self.cursor = ahead;
            self.scan.statement("", start..ahead.at, closer);
        }
    }

    fn export(&mut self, start: usize) {
        let mut ahead = self.cursor;
        let mut word = ahead.next_word();
        if matches!(word, b"" | b"type") && matches!(ahead.skip_trivia(), Some(b'{' | b'*')) {
            let mut clause = ahead;
            let has_source = skip_clause(&mut clause) && literal(&mut clause).is_some();
            if has_source
                || (self.depth == 0 && {
                    clause = ahead;
                    skip_names(&mut clause)
                })
            {
                self.cursor = clause;
                self.scan.statement("", start..clause.at, ";");
            }
        } else if self.depth > 0 {
            // It is a member of a namespace.
        } else if word == b"default" {
            self.scan.define(word);
            let name = ahead.next_word();
            if !name.is_empty() && matches!(ahead.peek(), None | Some(b';' | b'\r' | b'\n')) {
                self.scan.statement("", start..ahead.at, ";");
            }
        } else {
            while is_declaration_keyword(word) {
                ahead.skip_trivia();
                ahead.eat("*");
                word = ahead.next_word();
            }
            self.scan.define(word);
        }
    }
}

/// Takes a string, or a template without substitutions, and gives its contents.
fn literal(cursor: &mut Cursor) -> Option<Range<usize>> {
    let quote = cursor.skip_trivia().filter(|byte| b"'\"`".contains(byte))?;
    let contents = cursor.string(false)?;
    let substitutes =
        quote == b'`' && memmem::find(&cursor.text[contents.clone()], b"${").is_some();
    (!substitutes).then_some(contents)
}

/// Skips what stands between `import` or `export` and the specifier; `false` if none follows.
fn skip_clause(cursor: &mut Cursor) -> bool {
    let mut expects_specifier = true;
    loop {
        match cursor.skip_trivia() {
            Some(b'\'' | b'"') if expects_specifier => return true,
            Some(b'{') if skip_names(cursor) => expects_specifier = false,
            Some(b'*' | b',') => (cursor.at, expects_specifier) = (cursor.at + 1, false),
            _ => match cursor.word() {
                b"" | b"import" | b"export" => return false,
                b"as" if literal(cursor).is_some() => {}
                word => expects_specifier = word == b"from",
            },
        }
    }
}

/// Skips `{ a, b as c }`; `false` if it is not closed before the next statement.
fn skip_names(cursor: &mut Cursor) -> bool {
    if !cursor.eat("{") {
        return false;
    }
    loop {
        match cursor.skip_trivia() {
            Some(b'}') => return cursor.eat("}"),
            Some(b',') => cursor.at += 1,
            Some(b'\'' | b'"') => _ = cursor.string(false),
            _ => match cursor.word() {
                b"" => return false,
                // Both can be names, which `as` or the end of the entry follows.
                b"import" | b"export" => {
                    let mut ahead = *cursor;
                    if !matches!(ahead.skip_trivia(), Some(b',' | b'}')) && ahead.word() != b"as" {
                        return false;
                    }
                }
                _ => {}
            },
        }
    }
}

fn is_declaration_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"declare"
            | b"abstract"
            | b"async"
            | b"const"
            | b"let"
            | b"var"
            | b"function"
            | b"class"
            | b"enum"
            | b"interface"
            | b"type"
            | b"namespace"
    )
}

/// Whether the code ends with a word after which no string or regular expression can stand.
fn ends_with_name(code: &[u8]) -> bool {
    let length = code.iter().rev().take(11).take_while(|&&byte| is_word(byte)).count();
    !matches!(
        &code[code.len() - length..],
        b"" | b"return"
            | b"typeof"
            | b"case"
            | b"in"
            | b"of"
            | b"instanceof"
            | b"void"
            | b"delete"
            | b"throw"
            | b"new"
            | b"else"
            | b"do"
            | b"yield"
            | b"await"
            | b"default"
            | b"from"
            | b"import"
            | b"as"
            | b"extends"
            | b"get"
            | b"set"
            | b"static"
            | b"async"
    )
}

/// Whether a `/` after this code starts a regular expression, and does not divide or close a tag.
fn expects_operand(code: &[u8]) -> bool {
    match code {
        [.., b'=', b'>'] => true,
        [.., b'+', b'+'] | [.., b'-', b'-'] => false,
        // TypeScript's `a! / b`.
        [before @ .., b'!'] => !ends_with_name(before) && !matches!(before, [.., b')' | b']']),
        [.., b')' | b']' | b'}' | b'<' | b'>' | b'"' | b'\'' | b'`'] => false,
        _ => !ends_with_name(code),
    }
}
