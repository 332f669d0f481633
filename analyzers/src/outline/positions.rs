//! Byte offsets to lines and characters, in time that does not grow with the length of a line.

use std::iter;
use std::ops::Range;

use memchr::memchr_iter;

use super::Spot;

const BLOCK: usize = 64;

pub(super) struct Positions<'a> {
    text: &'a [u8],
    line_starts: Vec<usize>,
    /// The number of characters before each block of bytes.
    characters: Vec<u32>,
}

impl<'a> Positions<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let line_starts = iter::once(0).chain(memchr_iter(b'\n', text).map(|at| at + 1)).collect();
        let totals = text.chunks(BLOCK).scan(0, |total, block| {
            *total += count_characters(block);
            Some(*total)
        });
        Self { text, line_starts, characters: iter::once(0).chain(totals).collect() }
    }

    pub(super) fn line_of(&self, byte: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= byte) as u32 - 1
    }

    /// The lines that hold the bytes, not counting white space at their end.
    pub(super) fn lines(&self, bytes: Range<usize>) -> Range<u32> {
        let length = self.text[bytes.clone()].trim_ascii_end().len();
        self.line_of(bytes.start)..self.line_of(bytes.start + length.saturating_sub(1)) + 1
    }

    pub(super) fn line(&self, line: u32) -> &'a [u8] {
        let end = self.line_starts.get(line as usize + 1).map_or(self.text.len(), |next| next - 1);
        &self.text[self.line_starts[line as usize]..end]
    }

    pub(super) fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// Whether only white space comes before the byte on its line.
    pub(super) fn starts_line(&self, byte: usize) -> bool {
        let before = &self.text[self.line_starts[self.line_of(byte) as usize]..byte];
        before.iter().rev().all(u8::is_ascii_whitespace)
    }

    /// Where the bytes are, as far as they are on their first line.
    pub(super) fn spot(&self, bytes: Range<usize>) -> Spot {
        let line = self.line_of(bytes.start);
        let start = self.line_starts[line as usize];
        let end = bytes.end.min(start + self.line(line).len()).max(bytes.start);
        let column = |byte| self.before(byte) - self.before(start);
        Spot { line, columns: column(bytes.start)..column(end) }
    }

    fn before(&self, byte: usize) -> u32 {
        self.characters[byte / BLOCK] + count_characters(&self.text[byte / BLOCK * BLOCK..byte])
    }
}

fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32
}
