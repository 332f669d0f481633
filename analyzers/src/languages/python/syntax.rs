//! Finds and reads Python's import statements and top-level definitions.

use memchr::memchr2;
use tree_sitter::Node;

use crate::cursor::{ByteSet, Cursor, is_word};
use crate::extract::{MAX_NESTING, Scan, TOO_DEEP, children, field_text, text_of};
use crate::facts::{Import, Name, Site, Visibility};

/// What hides code, and what a statement can follow.
static STOPS: ByteSet = ByteSet::of(b"\n;:#'\"\\");

pub(super) fn scan(scan: &mut Scan) -> Result<(), &'static str> {
    let mut cursor = Cursor::new(scan.text);
    line(scan, &mut cursor);
    while let Some(byte) = cursor.seek(&STOPS) {
        match byte {
            b'#' => cursor.skip_line(),
            b'\\' => cursor.skip_escape(),
            b'\'' | b'"' => string(&mut cursor, 0)?,
            b'\n' => {
                cursor.at += 1;
                line(scan, &mut cursor);
            }
            _ => {
                cursor.at += 1;
                skip_blanks(&mut cursor);
                import(scan, &mut cursor);
            }
        }
    }
    Ok(())
}

fn skip_blanks(cursor: &mut Cursor) {
    cursor.jump(cursor.rest().iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\x0c')));
}

/// Looks at the start of a line. Only a line without indentation opens or closes a block, so
/// imports under a top-level `if` or `try` belong to the module.
fn line(scan: &mut Scan, cursor: &mut Cursor) {
    if cursor.peek().is_some_and(is_word) {
        scan.scope.block = 0;
        let mut ahead = *cursor;
        let mut word = || {
            let word = ahead.word();
            skip_blanks(&mut ahead);
            word
        };
        match word() {
            keyword @ (b"def" | b"class" | b"async") => {
                if keyword == b"async" {
                    word();
                }
                scan.define(word());
                scan.open_block();
            }
            b"type" => scan.define(word()),
            b"try" | b"else" | b"except" | b"finally" => {}
            name if matches!(ahead.peek(), Some(b'=' | b':')) => scan.define(name),
            _ => {}
        }
    }
    skip_blanks(cursor);
    import(scan, cursor);
}

/// Takes the import statement at the cursor, if there is one.
fn import(scan: &mut Scan, cursor: &mut Cursor) {
    if cursor.eat("lazy ") {
        skip_blanks(cursor);
    }
    if !cursor.sees("import") && !cursor.sees("from") {
        return;
    }
    let start = cursor.at;
    let mut complete = match cursor.word() {
        b"import" => true,
        b"from" => false,
        _ => return,
    };
    let (mut end, mut open) = (cursor.at, false);
    while let Some(byte) = cursor.peek() {
        match byte {
            b'\\' => cursor.skip_escape(),
            b'#' if open => cursor.skip_line(),
            b'\n' if open && !starts_statement(*cursor) => cursor.at += 1,
            b' ' | b'\t' | b'\r' => cursor.at += 1,
            b'(' if open || !complete => break,
            b'(' | b')' | b'.' | b',' | b'*' => {
                open = byte == b'(' || (open && byte != b')');
                cursor.at += 1;
                end = cursor.at;
            }
            _ if is_word(byte) => {
                complete |= cursor.word() == b"import";
                end = cursor.at;
            }
            _ => break,
        }
    }
    // Without `import` it is the end of a `yield from` or `raise from`, or half typed.
    if complete {
        scan.statement("", start..end, if open { ")" } else { "" });
    }
}

/// Whether the next line cannot continue a list of names, whose `)` must then be missing.
fn starts_statement(mut cursor: Cursor) -> bool {
    cursor.at += 1;
    skip_blanks(&mut cursor);
    matches!(cursor.word(), b"import" | b"from" | b"def" | b"class" | b"async" | b"if" | b"try")
}

/// Skips a string from its opening quote.
fn string(cursor: &mut Cursor, depth: usize) -> Result<(), &'static str> {
    static STOPS: ByteSet = ByteSet::of(b"'\"\\\n{");
    let before = &cursor.text[..cursor.at];
    let prefix = before.iter().rev().take(3).take_while(|&&byte| is_word(byte)).count();
    let interpolated = matches!(
        before[before.len() - prefix..],
        [b'f' | b'F' | b't' | b'T']
            | [b'r' | b'R', b'f' | b'F' | b't' | b'T']
            | [b'f' | b'F' | b't' | b'T', b'r' | b'R']
    );
    let triple = if cursor.sees("'") { "'''" } else { "\"\"\"" };
    let quote = if cursor.sees(triple) { triple } else { &triple[..1] };
    if quote != triple && !interpolated {
        cursor.string(false);
        return Ok(());
    }
    cursor.at += quote.len();
    loop {
        let stop = match interpolated {
            true => cursor.seek(&STOPS),
            false => cursor.jump(memchr2(quote.as_bytes()[0], b'\\', cursor.rest())),
        };
        match stop {
            None => return Ok(()),
            Some(b'\n') if quote != triple => return Ok(()),
            Some(b'\\') if cursor.sees("\\{") => cursor.at += 1,
            Some(b'\\') => cursor.skip_escape(),
            Some(b'{') if cursor.eat("{{") => {}
            Some(b'{') => interpolation(cursor, quote == triple, depth + 1)?,
            _ if cursor.eat(quote) => return Ok(()),
            _ => cursor.at += 1,
        }
    }
}

/// Skips the expression of a `{...}` field, which may use the quotes of the string around it.
fn interpolation(cursor: &mut Cursor, multiline: bool, depth: usize) -> Result<(), &'static str> {
    static STOPS: ByteSet = ByteSet::of(b"'\"\n:()[]{}");
    if depth > MAX_NESTING {
        return Err(TOO_DEEP);
    }
    let mut brackets = 0_usize;
    cursor.at += 1;
    while let Some(byte) = cursor.seek(&STOPS) {
        match byte {
            b'\'' | b'"' => {
                string(cursor, depth)?;
                continue;
            }
            b'\n' if !multiline && starts_statement(*cursor) => break,
            b':' | b'}' if brackets == 0 => break,
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        cursor.at += 1;
    }
    Ok(())
}

pub(super) fn read(node: Node, text: &[u8], imports: &mut Vec<Import>) -> bool {
    let import = |module: Node, names: Box<[Name]>| {
        let mut specifier = text_of(module, text).into_owned();
        specifier.retain(|c| c != '\\' && !c.is_whitespace());
        Import { names, visibility: Visibility::Public, ..Import::new(specifier, Site::of(module)) }
    };
    let entry = |node| match node {
        node if Node::kind(&node) == "aliased_import" => {
            (node.child_by_field_name("name").unwrap_or(node), field_text(node, "alias", text))
        }
        node => (node, None),
    };
    let entries = || children(node).into_iter().filter(|it| !it.is_error()).map(entry);
    match node.kind() {
        "import_statement" => imports.extend(entries().map(|(module, alias)| {
            // `import a.b` binds `a`, which is not the module that it imports.
            let alias = alias.or_else(|| Some(text_of(module, text).into()));
            import(module, [Name { imported: "".into(), alias, site: Site::of(module) }].into())
        })),
        "import_from_statement" => {
            let mut entries = entries();
            let Some((module, _)) = entries.next() else { return true };
            let names = entries.map(|(name, alias)| Name {
                imported: text_of(name, text).into(),
                alias,
                site: Site::of(name),
            });
            imports.push(import(module, names.collect()));
        }
        _ => return false,
    }
    true
}
