//! The files that a patch in the `apply_patch` format touches.

use std::path::PathBuf;

use crate::agents::hooks::EditTarget;
use crate::agents::rules::draft::Draft;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";

/// Returns every file that is added, updated or deleted, and both ends of a move.
pub fn files(patch: &str) -> Vec<EditTarget> {
    let (mut files, mut in_update, mut has_ended) = (Vec::<EditTarget>::new(), false, false);
    for line in patch.lines() {
        // A header may be indented, except in an update, where a space begins a line of context.
        let line = if in_update { line } else { line.trim_start() };
        let header = |header| Some((header, line.strip_prefix(header)?));
        has_ended |= line.trim_end() == END;
        match ([ADD, DELETE, UPDATE, MOVE].into_iter().find_map(header), files.last_mut()) {
            (Some((header, path)), last) => {
                let draft = match header {
                    UPDATE => Draft::Patch(Vec::new()),
                    MOVE => Draft::Unknown,
                    _ => Draft::Whole(String::new()),
                };
                if let Some((_, moved)) = last.filter(|_| header == MOVE) {
                    *moved = Draft::Whole(String::new());
                }
                files.push((path.trim().into(), draft));
                (in_update, has_ended) = ([UPDATE, MOVE].contains(&header), false);
            }
            _ if has_ended => {}
            (None, Some((_, Draft::Patch(lines)))) => lines.push(line.to_owned()),
            (None, Some((_, Draft::Whole(text)))) => {
                text.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]));
            }
            (None, _) => {}
        }
    }
    files
}

/// Returns the files of each patch that a shell command hands to `apply_patch`, as in
/// `cd src && apply_patch <<'EOF'`.
pub fn files_in_command(command: &str) -> Vec<EditTarget> {
    let (mut found, mut dir, mut rest) = (Vec::new(), PathBuf::new(), command);
    while let Some((script, after)) = rest.split_once(BEGIN) {
        let (patch, after) = after.split_once(&format!("\n{END}")).unwrap_or((after, ""));
        let mut applies = false;
        for part in script.split(['\n', ';', '&', '|', '(']) {
            if let Some([cd, target]) = shlex::split(part).as_deref()
                && cd == "cd"
            {
                dir.push(target);
            }
            applies |= ["apply_patch", "applypatch"].iter().any(|name| calls(part, name));
        }
        // A patch may also come first, through a pipe.
        applies |= after.lines().next().is_some_and(|line| line.contains("apply_patch"));
        if applies {
            found.extend(files(patch).into_iter().map(|(path, draft)| (dir.join(path), draft)));
        }
        rest = after;
    }
    found
}

fn calls(command: &str, program: &str) -> bool {
    command.trim_start().split([' ', '\t', '<']).next() == Some(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a b.rs\n+*** Add File: text\n  \
        *** Delete File: gone.rs\r\n*** Update File: old.rs\n*** Move to: new.rs\n@@\n \
        *** Update File: context\n-x\n*** End of File\n*** Update File: /last.rs\n+y\n*** End Patch";

    #[test]
    fn headers_are_told_from_text() {
        let wanted = ["a b.rs", "gone.rs", "old.rs", "new.rs", "/last.rs"];
        let (paths, drafts): (Vec<_>, Vec<_>) = files(PATCH).into_iter().unzip();
        assert_eq!(paths, wanted.map(PathBuf::from));
        let whole = |text: &str| Draft::Whole(text.into());
        let last = Draft::Patch(vec!["+y".into()]);
        assert_eq!(
            drafts,
            [whole("*** Add File: text\n"), whole(""), whole(""), Draft::Unknown, last]
        );
    }

    #[test]
    fn only_a_patch_that_is_applied_counts() {
        let first = |command: String| files_in_command(&command).into_iter().next().map(|it| it.0);
        for (command, wanted) in [
            (format!("apply_patch <<'EOF'\n{PATCH}\nEOF"), Some("a b.rs")),
            (format!("cd 'my dir' && applypatch<<EOF\n{PATCH}\nEOF"), Some("my dir/a b.rs")),
            (format!("apply_patch '{PATCH}'"), Some("a b.rs")),
            (format!("cat <<'EOF' | apply_patch\n{PATCH}\nEOF"), Some("a b.rs")),
            (format!("echo '{PATCH}' | apply_patch"), Some("a b.rs")),
            (format!("cat > apply_patch.md <<'EOF'\n{PATCH}\nEOF"), None),
        ] {
            assert_eq!(first(command), wanted.map(PathBuf::from));
        }
    }
}
