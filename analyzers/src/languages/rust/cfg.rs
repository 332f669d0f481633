//! Tells the `cfg` conditions that no ordinary build meets, such as `loom` or `docsrs`.

use crate::cursor::Cursor;

const MAX_DEPTH: usize = 16;

/// Whether the attribute, from after its `#[`, is a `cfg` that needs a special flag whatever the
/// platform, profile and features.
pub(super) fn is_inactive(mut attribute: Cursor) -> bool {
    attribute.next_word() == b"cfg" && attribute.eat("(") && holds(&mut attribute, 0) == Some(false)
}

/// Takes one predicate; `None` if its value varies between ordinary builds.
fn holds(cursor: &mut Cursor, depth: usize) -> Option<bool> {
    let word = cursor.next_word();
    cursor.skip_trivia();
    if cursor.eat("=") {
        cursor.skip_trivia();
        cursor.string(false);
        return None;
    }
    if depth == MAX_DEPTH || !cursor.eat("(") {
        return match word {
            b"unix" | b"windows" | b"test" | b"debug_assertions" | b"proc_macro" => None,
            word => Some(word == b"true"),
        };
    }
    let mut values = Vec::new();
    while cursor.skip_trivia() != Some(b')') {
        values.push(holds(cursor, depth + 1));
        if cursor.skip_trivia().is_none() || !cursor.eat(",") {
            break;
        }
    }
    cursor.eat(")");
    let decided_by = |decisive| match values.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!values.contains(&None)).then_some(!decisive),
    };
    match word {
        b"all" => decided_by(false),
        b"any" => decided_by(true),
        b"not" => decided_by(true).map(|value| !value),
        _ => None,
    }
}
