//! A code base that can be edited for ever without growing: an edit draws one line anew.

use acc_tests::{Checkout, Sandbox};
use fastrand::Rng;

const PARTS: usize = 6;
const FILES: usize = 5;
const FUNCTIONS: usize = 4;

/// A source file, or a part's contract. Even parts are TypeScript, and odd ones Python.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct File {
    part: usize,
    number: usize,
}

pub(super) fn repository(rng: &mut Rng) -> Checkout {
    let folder = Sandbox::default().folder("main");
    for part in 0..PARTS {
        for file in (0..=FILES).map(|number| File { part, number }) {
            folder.write(&file.path(), file.text(rng));
        }
    }
    let main = folder.sandbox.repository("main", &[]);
    main.acc("init").ok();
    main.commit("Turn multi-agent mode on");
    main
}

impl File {
    pub(super) fn any(rng: &mut Rng) -> Self {
        Self { part: rng.usize(..PARTS), number: rng.usize(..=FILES) }
    }

    pub(super) fn folder(self) -> String {
        format!("part{}", self.part)
    }

    pub(super) fn path(self) -> String {
        match self.number {
            FILES => format!("{}/AGENTS.md", self.folder()),
            number => format!("{}/m{number}.{}", self.folder(), ["ts", "py"][self.part % 2]),
        }
    }

    /// The file, its folder or one of its functions.
    pub(super) fn scope(self, rng: &mut Rng) -> String {
        match rng.u8(..4) {
            0 => self.folder(),
            1 if self.number < FILES => format!("{}#f{}", self.path(), rng.usize(..FUNCTIONS)),
            _ => self.path(),
        }
    }

    /// `text` with one line changed. What is missing, or has a conflict's markers, is written anew.
    pub(super) fn edited(self, text: &str, rng: &mut Rng) -> String {
        let fresh = self.text(rng);
        let (mut old, new) = (Vec::from_iter(text.lines()), Vec::from_iter(fresh.lines()));
        let differing = (0..new.len()).filter(|at| old.get(*at) != new.get(*at));
        match rng.choice(Vec::from_iter(differing)).filter(|_| old.len() == new.len()) {
            Some(at) => old[at] = new[at],
            None => old = new,
        }
        old.join("\n") + "\n"
    }

    fn text(self, rng: &mut Rng) -> String {
        let neighbour = (self.part + 2 * rng.usize(..PARTS)) % PARTS;
        if self.number == FILES {
            let purpose = format!("## Purpose\n\nVersion {}.\n", rng.u32(..));
            return format!("# Part\n\n{purpose}\n## Dependencies\n\n- part{neighbour}\n");
        }
        let (is_script, module) = (self.part.is_multiple_of(2), rng.usize(..FILES));
        let mut text = match is_script {
            true => format!("import * as other from '../part{neighbour}/m{module}';\n"),
            false => format!("import part{neighbour}.m{module} as other\n"),
        };
        for number in 0..FUNCTIONS {
            let name = format!("{}{number}", if rng.u8(..8) == 0 { "g" } else { "f" });
            let more = if rng.u8(..4) == 0 { ", b" } else { "" };
            let call = format!("other.f{}({})", rng.usize(..FUNCTIONS), rng.u32(..));
            text += &match is_script {
                true => format!("\nexport function {name}(a{more}) {{\n  return {call};\n}}\n"),
                false => format!("\n\ndef {name}(a{more}):\n    return {call}\n"),
            };
        }
        text
    }
}
