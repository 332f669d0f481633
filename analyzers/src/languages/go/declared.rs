//! The names that a Go file may declare, by its lines alone.
//!
//! A name can be in any file of its package, and this spares all but a few of them a parse.

use memchr::memchr;

use crate::cursor::Cursor;
use crate::facts::Symbol;

/// Sorted, with methods as `Type.name`. It may hold more than the file declares.
pub(crate) fn declared(text: &[u8]) -> Vec<Symbol> {
    let mut names = Vec::new();
    let mut in_group = false;
    for line in text.split(|&byte| byte == b'\n') {
        let mut cursor = Cursor::new(line);
        match cursor.word() {
            b"func" if cursor.skip_trivia() == Some(b'(') => names.extend(method(cursor)),
            b"func" => names.push(Symbol::of(cursor.word())),
            b"type" | b"var" | b"const" => {
                in_group = cursor.skip_trivia() == Some(b'(');
                list(cursor, &mut names);
            }
            _ if line.starts_with(b")") => in_group = false,
            _ if in_group && !line.starts_with(b"\t\t") => list(Cursor::new(line), &mut names),
            _ => {}
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn list(mut cursor: Cursor, names: &mut Vec<Symbol>) {
    names.push(Symbol::of(cursor.next_word()));
    while cursor.eat(",") {
        names.push(Symbol::of(cursor.next_word()));
    }
}

/// From the `(` of a receiver.
fn method(mut cursor: Cursor) -> Option<Symbol> {
    let length = memchr(b')', cursor.rest())?;
    let receiver = cursor.rest()[..length].split(|&byte| byte == b'[').next()?.trim_ascii_end();
    let owner = receiver.rsplit(|byte| b"( *".contains(byte)).next()?;
    cursor.at += length + 1;
    Some(Symbol::of([owner, b".", cursor.next_word()].concat()))
}
