//! Every diagnostic code, with its documentation. `docs/diagnostics.md` is generated from here.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::Severity;

macro_rules! codes {
    ($($code:ident $severity:ident $title:literal $explanation:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum Code {
            $($code),*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),*];

            fn facts(self) -> (Severity, &'static str, &'static str) {
                match self {
                    $(Self::$code => (Severity::$severity, $title, $explanation)),*
                }
            }
        }
    };
}

codes! {
    ACC001 Error "Unreadable contract"
    "An `AGENTS.md` cannot be read, is not UTF-8 or is over 1 MiB. Its directory is still a functionality."

    ACC010 Error "Contract names a missing path"
    "A path under Dependencies does not exist. If only its letter case is wrong, the fix corrects \
     it. Package names and prose are not taken for paths."

    ACC011 Warn "Contract names a path outside the project"
    "A path under Dependencies climbs out of the root, and is passed over."

    ACC014 Warn "Cycle of declared dependencies"
    "Contracts depend on each other in a ring. Each knot is reported once, with a shortest cycle."

    ACC020 Warn "Declared dependency that nothing imports"
    "Both sides hold analysed code, and none of the declaring side's leads to the other."

    ACC021 Error "Dependency declared the wrong way round"
    "A contract declares a dependency, and imports run only the other way."

    ACC022 Warn "Undeclared dependency"
    "An import crosses between two functionalities that have contracts, and neither declares the \
     other. It is reported only where the importing contract has a Dependencies section. The fix \
     adds the entry."

    ACC024 Error "Forbidden dependency"
    "An import, a reference or a declaration matches a rule of `forbidden_deps`. Where one side of \
     a rule lies inside the other, a file belongs to the inner side."

    ACC025 Warn "Rule that matches nothing"
    "No dependency matches a rule of `forbidden_deps`. That is what a rule is for, so it is \
     reported only for `check --code ACC025`."

    ACC030 Error "Two owners"
    "Two contracts list one directory under Ownership. With `ownership.strict`, only the first \
     such directory is reported."

    ACC031 Warn "Dependency without an owner"
    "A declared dependency has no owner in its own contract or one above it, and no contract owns \
     its directory."

    ACC040 Info "Language without an analyzer"
    "Files with this extension are source that no analyzer reads. Reported once per extension."

    ACC041 Warn "File left out of the graph"
    "A source file is unreadable, binary, too large or too deeply nested, or a manifest is broken or too large. \
     The rest of the project is analysed as usual."

    ACC050 Warn "Memory under no contract"
    "No `AGENTS.md` stands in or above the directory of this `.acc-memory.md`."

    ACC051 Info "Empty memory"
    "This `.acc-memory.md` holds nothing."

    ACC053 Warn "Memory tracked by git"
    "Memory is local to a clone. Run `git rm --cached` on the file and add it to `.gitignore`."

    ACC054 Info "Large memory"
    "This `.acc-memory.md` is larger than `memory.warn_bytes`."

    ACC060 Error "Invalid config"
    "The config is not YAML, or a value is invalid. A broken config never turns claims off: the \
     last sound `multi_agent` section stands until the file is mended."

    ACC061 Warn "Unknown config key"
    "The key has no effect. The fix renames it to the nearest known key."

    ACC062 Info "No config"
    "There is no `.acc/config/config.yaml`, and the defaults apply. Only `check` reports it."

    ACC063 Warn "Unknown analyzer"
    "`language_analyzers` switches on a language that has no analyzer."

    ACC064 Error "Bad ignore pattern"
    "A pattern under `ignore` is not a valid glob, and is not used."

    ACC065 Warn "Rule names a missing path"
    "One side of a rule of `forbidden_deps` does not exist, so the rule forbids nothing."

    ACC072 Info "Code under no contract"
    "No `AGENTS.md` stands in or above this directory. Only `check` reports it."

    ACC080 Error "Path outside the project"
    "A path leaves the project root, through `..`, a link or by being absolute. Nothing outside \
     the root is read or claimed."

    ACC082 Warn "Link out of the project"
    "A symbolic link leads outside the root, and is not followed."

    ACC100 Error "Unusable isolation mode"
    "Multi-agent mode is on and `isolation_mode` is unknown, or needs git where there is none."

    ACC101 Error "Too many workers"
    "`max_concurrency` workers do not fit `resource_limits`, at 5 % CPU, 256 MB and 20,000 tokens \
     each unless `resource_limits.per_worker` says otherwise. The size of the machine plays no \
     part. The code also refuses a write claim to one agent more than `max_concurrency`; people, \
     coordinators and automatic claims do not count."

    ACC102 Warn "Change inside another worker's claim"
    "Something changed inside a write claim after it was granted. Outside the claim's checkout \
     that counts whatever tool wrote it. Inside, where the holder writes too, only edits with a \
     known author count. What a pull, merge or reload brings in does not count, nor does content \
     taken from the holder. Both sides see it, on the changed lines. It outlives a commit and the \
     claim, and ends when the change is reverted, or accepted by the holder or a coordinator \
     (`acc-lsp accept PATH`)."

    ACC103 Error "Workers nested too deep"
    "A worker would have more than `max_depth` ancestors, coordinators not counted, and was \
     refused. It stays on that setting until the parent leaves or `acc-lsp dismiss` clears it."

    ACC104 Warn "Task over its time"
    "A task has run longer than its `timeout`, or else `task_timeout`, counted from its first claim. \
     It appears by the clock and stops nothing. A claim with no task has only its lease."

    ACC105 Info "Multi-agent mode is off"
    "Claims do nothing until `multi_agent.enabled` is true. `acc-lsp init` turns it on."

    ACC106 Warn "Changes that will conflict"
    "Git will not be able to merge this checkout's changes with another's: both change the same or \
     adjoining lines, one deletes what the other changes, both add one file, or they move files in \
     ways that disagree. The same change on both sides is no conflict. Both sides see it, on the \
     lines that will conflict, from the moment that they are typed."

    ACC107 Warn "Changes that will merge and then break"
    "One checkout removes, renames, hides or incompatibly changes a symbol, and another adds a use \
     of its old form. It is shown on each use, and on the definition with the uses as related \
     locations. It ends when the use fits the new form or the change is made compatible."

    ACC108 Warn "Claimed scope has changes elsewhere"
    "A file that you claimed has changes that your checkout lacks: in another checkout, on the base \
     branch, or on a branch that a checkout has left. Merge them before you edit. It ends when they \
     arrive, or with the claim."

    ACC109 Warn "Change outside the assignment"
    "A worker changed something that is not its to change: outside its role's paths or its task's \
     scopes, one of `coordinator_files`, anything while read-only, or a signature that its task \
     promised to keep. It is shown in that checkout, and to coordinators and people. It ends when \
     the change is reverted, or a coordinator accepts it."
}

impl Code {
    pub fn severity(self) -> Severity {
        self.facts().0
    }

    pub fn title(self) -> &'static str {
        self.facts().1
    }

    pub fn explanation(self) -> &'static str {
        self.facts().2
    }

    /// This code's section of the manual.
    pub fn markdown(self) -> String {
        format!("## {self}\n\n**{}** ({}). {}\n", self.title(), self.severity(), self.explanation())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Code {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known =
            Self::ALL.iter().find(|code| code.to_string().eq_ignore_ascii_case(text.trim()));
        known.copied().ok_or_else(|| format!("`{text}` is not a diagnostic code"))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warn => "warn",
            Self::Info => "info",
        })
    }
}
