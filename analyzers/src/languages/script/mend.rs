//! Rewrites valid TypeScript that the grammar cannot parse, without moving a byte.

/// The text with a `;` before each generic call signature that follows another member, and
/// without the variance of type parameters.
pub(super) fn mend(path: &str, text: &[u8]) -> Option<Vec<u8>> {
    let mut mended = text.to_vec();
    let mut ends_type = false;
    for line in mended.split_mut(|&byte| byte == b'\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        let code = line.trim_ascii();
        if matches!(code, [] | [b'*', ..] | [b'/', b'/' | b'*', ..]) {
            continue;
        }
        // Elsewhere such a line may be JSX.
        let is_signature = ends_type && indent > 0 && code[0] == b'<' && path.ends_with("ts");
        ends_type = !code.ends_with(b"=>") && !b"{([,=:|&?;<".contains(&code[code.len() - 1]);
        if is_signature {
            line[indent - 1] = b';';
        }
        blank_variance(line);
    }
    (mended != text).then_some(mended)
}

fn blank_variance(line: &mut [u8]) {
    let mut starts_parameter = true;
    for at in 0..line.len() {
        let is_before_name = |word: &&&str| {
            line[at..]
                .strip_prefix(word.as_bytes())
                .and_then(<[u8]>::first)
                .is_some_and(u8::is_ascii_uppercase)
        };
        if starts_parameter
            && let Some(word) = ["in out ", "in ", "out "].iter().find(is_before_name)
        {
            line[at..at + word.len()].fill(b' ');
        }
        starts_parameter =
            matches!(line[at], b'<' | b',') || (starts_parameter && line[at].is_ascii_whitespace());
    }
}
