//! What the text of a shell command says that it will overwrite. A script that it calls says nothing.

use std::path::{Path, PathBuf};

/// Stands for a `>` outside quotes.
const REDIRECT: &str = "\u{1}";

/// Its paths are as the command spells them, with their variables and globs.
#[derive(Debug, Default, PartialEq)]
pub struct Intent {
    /// The files and directories that it writes or removes.
    pub paths: Vec<PathBuf>,
    /// The directories in whose checkouts it has git discard changes.
    pub discards_in: Vec<PathBuf>,
    /// What it moves, and to which name or into which directory.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Whether it starts something that may stop at a conflict.
    pub merges: bool,
}

impl Intent {
    /// Reads a command that starts in `cwd`.
    pub fn of(command: &str, cwd: &Path) -> Self {
        let mut intent = Self::default();
        intent.add(command, cwd.to_owned());
        intent
    }

    fn add(&mut self, command: &str, mut dir: PathBuf) {
        let mut outer_dirs = Vec::new();
        for (part, end) in simple_commands(command) {
            let words = shlex::split(&part).unwrap_or_default();
            let mut pieces = words.split(|word| word == REDIRECT);
            let words = pieces.next().unwrap_or_default().iter().map(String::as_str);
            self.paths.extend(pieces.filter_map(|piece| Some(dir.join(piece.first()?))));
            let is_prefix = |word: &&str| {
                word.contains('=') || ["env", "command", "then", "else", "do", "{"].contains(word)
            };
            if let [program, rest @ ..] = &Vec::from_iter(words.skip_while(is_prefix))[..] {
                self.add_program(&mut dir, program.rsplit('/').next().unwrap_or_default(), rest);
            }
            match end {
                '(' => outer_dirs.push(dir.clone()),
                ')' => dir = outer_dirs.pop().unwrap_or(dir),
                _ => {}
            }
        }
    }

    fn add_program(&mut self, dir: &mut PathBuf, program: &str, words: &[&str]) {
        let mut paths = operands(dir, words);
        match program {
            "cd" => *dir = paths.pop().unwrap_or_else(|| "$HOME".into()),
            "git" => self.add_git(dir, words),
            "sh" | "bash" | "zsh" | "dash" => {
                if let Some(pair) = words.windows(2).find(|pair| has_flag(&pair[..1], 'c')) {
                    self.add(pair[1], dir.clone());
                }
            }
            "rm" | "unlink" | "tee" | "truncate" => self.paths.extend(paths),
            "mv" => self.add_move(paths),
            "cp" => self.paths.extend(paths.pop()),
            "sed"
                if has_flag(words, 'i') || words.iter().any(|it| it.starts_with("--in-place")) =>
            {
                self.paths.extend(paths.into_iter().skip(1));
            }
            _ => {}
        }
    }

    fn add_move(&mut self, paths: Vec<PathBuf>) {
        if let Some((to, sources)) = paths.split_last() {
            self.moves.extend(sources.iter().map(|from| (from.clone(), to.clone())));
        }
        self.paths.extend(paths);
    }

    fn add_git(&mut self, dir: &Path, words: &[&str]) {
        let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
        let is_forced = has_flag(words, 'f') || has(&["--force", "--discard-changes"]);
        let mut discards = false;
        match words {
            ["-C", other, rest @ ..] => self.add_git(&dir.join(other), rest),
            ["-c", _, rest @ ..] => self.add_git(dir, rest),
            [option, rest @ ..] if option.starts_with('-') => self.add_git(dir, rest),
            ["stash", "list" | "show" | "pop" | "apply" | "drop" | "clear", ..] => {}
            ["stash", ..] => discards = true,
            ["reset", ..] => discards = has(&["--hard", "--merge"]),
            ["clean", ..] => discards = !has_flag(words, 'n') && !has(&["--dry-run"]),
            ["checkout" | "switch", ..] if is_forced && !has(&["--"]) => discards = true,
            ["checkout", ..] if has_flag(words, 'b') || has(&["-B", "--orphan"]) => {}
            ["restore", ..] if has(&["--staged", "-S"]) && !has(&["--worktree", "-W"]) => {}
            ["rm", ..] if has(&["--cached"]) => {}
            ["checkout" | "restore" | "rm", rest @ ..] | ["worktree", "remove", rest @ ..] => {
                discards = has(&[":/"]);
                self.paths.extend(operands(dir, rest));
            }
            ["mv", rest @ ..] => self.add_move(operands(dir, rest)),
            ["merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am", ..] => {
                (self.merges, discards) = (true, has(&["--abort"]));
            }
            _ => {}
        }
        self.discards_in.extend(discards.then(|| dir.to_owned()));
    }
}

fn operands(dir: &Path, words: &[&str]) -> Vec<PathBuf> {
    let named = words.iter().filter(|word| !word.is_empty() && !word.starts_with('-'));
    named.map(|word| dir.join(word)).collect()
}

/// Whether a short option is among `words`, alone or in a group such as `-qf`.
fn has_flag(words: &[&str], flag: char) -> bool {
    let mut groups = words.iter().filter_map(|word| word.strip_prefix('-'));
    groups.any(|group| !group.starts_with('-') && group.contains(flag))
}

/// Splits a command at the operators outside quotes, and returns each part with the one that ends it.
/// Comments and the bodies of here-documents are left out.
fn simple_commands(command: &str) -> Vec<(String, char)> {
    let (mut parts, mut part, mut quote) = (Vec::new(), String::new(), None);
    let (mut chars, mut delimiter) = (command.chars(), None::<String>);
    while let Some(next) = chars.next() {
        match (quote, next) {
            (None | Some('"'), '\\') => part.extend([next].into_iter().chain(chars.next())),
            (None, '\'' | '"') | (Some(_), _) => {
                quote = quote.map_or(Some(next), |open| (open != next).then_some(open));
                part.push(next);
            }
            (None, '#') if part.chars().last().is_none_or(char::is_whitespace) => {
                let rest = chars.as_str();
                chars = rest[rest.find('\n').unwrap_or(rest.len())..].chars();
            }
            (None, '<') if chars.as_str().starts_with('<') && !part.ends_with('<') => {
                let word = chars.as_str()[1..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                let word = word.split(|it: char| !it.is_alphanumeric() && it != '_').next();
                delimiter = word.filter(|word| !word.is_empty()).map(String::from);
                part.push(next);
            }
            (None, '>') => part.extend([" ", REDIRECT, " "]),
            (None, '\n' | ';' | '&' | '|' | '(' | ')') => {
                parts.push((std::mem::take(&mut part), next));
                if let Some(delimiter) = delimiter.take_if(|_| next == '\n') {
                    let rest = chars.as_str();
                    let body = rest.split_inclusive('\n').take_while(|it| it.trim() != delimiter);
                    chars = rest[body.map(str::len).sum::<usize>()..].chars();
                }
            }
            (None, _) => part.push(next),
        }
    }
    parts.push((part, '\n'));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_command_overwrites_is_listed() {
        for (command, paths, discards_in) in [
            ("cat a; pytest b 2>&1 | head; sed s/a/b/ c; git stash list", &[][..], &[][..]),
            ("cd src && rm -rf 'a b' lib/*.rs", &["src/a b", "src/lib/*.rs"], &[]),
            ("echo a>>b; cp c d; sed -i s/a/b/ e", &["b", "d", "e"], &[]),
            ("git checkout -b x; git reset; git restore --staged a; git clean -n", &[], &[]),
            ("sed -i 's/a/>/; s/b/|/' c; git mv d e", &["c", "d", "e"], &[]),
            ("(cd a; bash -lc 'git reset --hard; rm b'); rm c", &["a/b", "c"], &["a"]),
            ("cat >a <<'END'\ndon't; rm b\nEND\n# it's over\nrm c", &["a", "c"], &[]),
            ("A=1 git -c a=b --no-pager -C sub reset --hard", &[], &["sub"]),
        ] {
            let found = Intent::of(command, Path::new(""));
            assert_eq!(found.paths, Vec::from_iter(paths.iter().map(Path::new)), "{command}");
            assert_eq!(found.discards_in, Vec::from_iter(discards_in.iter().map(Path::new)));
        }
    }
}
