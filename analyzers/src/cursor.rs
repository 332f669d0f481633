//! The lexical steps that the scanners share. They work on bytes, so invalid UTF-8 is harmless,
//! and each only moves forward, so a scan takes linear time.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr3};

/// A set of bytes that is tested with one load.
pub(crate) struct ByteSet([bool; 256]);

impl ByteSet {
    pub(crate) const fn of(bytes: &[u8]) -> Self {
        let mut set = [false; 256];
        let mut i = 0;
        while i < bytes.len() {
            set[bytes[i] as usize] = true;
            i += 1;
        }
        Self(set)
    }
}

/// Whether the byte can be part of an identifier, keyword or number.
pub(crate) fn is_word(byte: u8) -> bool {
    static WORD: ByteSet =
        ByteSet::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
    WORD.0[byte as usize] | !byte.is_ascii()
}

pub(crate) const BOM: &str = "\u{feff}";

#[derive(Copy, Clone)]
pub(crate) struct Cursor<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) at: usize,
    pub(crate) block_comments: BlockComments,
}

/// What `/*` does.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum BlockComments {
    Flat,
    /// It opens a further comment inside a comment.
    Nested,
    /// Nothing, because no `*/` is left.
    Over,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        let at = if text.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
        Self { text, at, block_comments: BlockComments::Flat }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// A cursor that cannot move past where this one is.
    pub(crate) fn consumed(&self) -> Self {
        Self { text: &self.text[..self.at], ..*self }
    }

    pub(crate) fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub(crate) fn sees(&self, expected: &str) -> bool {
        self.rest().starts_with(expected.as_bytes())
    }

    pub(crate) fn eat(&mut self, expected: &str) -> bool {
        let found = self.sees(expected);
        if found {
            self.at += expected.len();
        }
        found
    }

    /// Moves to what a search of [`Self::rest`] found, or to the end if it found nothing.
    pub(crate) fn jump(&mut self, found: Option<usize>) -> Option<u8> {
        self.at = found.map_or(self.text.len(), |offset| self.at + offset);
        self.peek()
    }

    /// Moves to the next byte of the set.
    pub(crate) fn seek(&mut self, set: &ByteSet) -> Option<u8> {
        self.jump(self.rest().iter().position(|&byte| set.0[byte as usize]))
    }

    /// Takes the word at the cursor, which is empty if there is none.
    pub(crate) fn word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Moves to the line break.
    pub(crate) fn skip_line(&mut self) {
        self.jump(memchr(b'\n', self.rest()));
    }

    /// Takes a string from its opening quote and gives its contents. One that is still open at
    /// the end of its line ends there, with `None`, unless it may span lines.
    pub(crate) fn string(&mut self, multiline: bool) -> Option<Range<usize>> {
        let quote = self.peek()?;
        self.at += 1;
        let start = self.at;
        let stop = if multiline { quote } else { b'\n' };
        loop {
            match self.jump(memchr3(quote, b'\\', stop, self.rest()))? {
                b'\\' => self.skip_escape(),
                b'\n' => return None,
                _ => {
                    self.at += 1;
                    return Some(start..self.at - 1);
                }
            }
        }
    }

    /// Skips a backslash and what it escapes, which may be a two-byte line break.
    pub(crate) fn skip_escape(&mut self) {
        self.at = self.text.len().min(self.at + if self.sees("\\\r\n") { 3 } else { 2 });
    }

    /// Skips a `//` or `/*` comment, if one starts here.
    pub(crate) fn comment(&mut self) -> bool {
        if self.sees("//") {
            self.skip_line();
            return true;
        }
        if self.block_comments == BlockComments::Over || !self.eat("/*") {
            return false;
        }
        let (body, mut depth, mut used) = (self.rest(), 1_usize, 0);
        let end = memchr_iter(b'/', body).find(|&slash| {
            if slash > used && body[slash - 1] == b'*' {
                (depth, used) = (depth - 1, slash + 1);
            } else if self.block_comments == BlockComments::Nested
                && body.get(slash + 1) == Some(&b'*')
            {
                (depth, used) = (depth + 1, slash + 2);
            }
            depth == 0
        });
        self.jump(end.map(|slash| slash + 1));
        true
    }

    /// Skips white space and C-style comments, and gives the byte after them.
    pub(crate) fn skip_trivia(&mut self) -> Option<u8> {
        loop {
            let byte = self.peek()?;
            if byte.is_ascii_whitespace() {
                self.at += 1;
            } else if byte != b'/' || !self.comment() {
                return Some(byte);
            }
        }
    }

    /// Takes the word after any C-style trivia.
    pub(crate) fn next_word(&mut self) -> &'a [u8] {
        self.skip_trivia();
        self.word()
    }
}
