//! The kinds of pairs, and how one is drawn. A kind is only an intention: the tools say what it is.

use fastrand::Rng;

use super::changes::{Change, moved_module};
use super::code::{Code, Go, Language, Python, Rust, TypeScript};
use super::packages::Package;
use super::symbols::{self, Kind, Symbol};
use super::uses::{Manner, Route, Use, namesake};

pub(super) struct Recipe {
    pub(super) name: &'static str,
    /// How many pairs each language gets.
    pub(super) count: usize,
    sides: Sides,
}

#[derive(Clone, Copy)]
enum Sides {
    /// One side changes a definition, and the other starts to use it.
    Use(Change, Manner),
    /// Both make the change, and one adds a use of the new form.
    UseOfNewForm,
    UseOfNamesake,
    UseOfNeighbour,
    Both(Change, Change),
    TwoMoves,
    MoveAndTwoEdits,
    TwoNewFiles {
        are_equal: bool,
    },
}

pub(super) struct Pair<'a> {
    pub(super) recipe: &'static Recipe,
    pub(super) package: &'a Package,
    pub(super) symbol: &'a Symbol,
    pub(super) route: Option<Route>,
    pub(super) sides: [Code; 2],
}

const fn used(name: &'static str, count: usize, change: Change) -> Recipe {
    recipe(name, count, Sides::Use(change, Manner::Plain))
}

const fn recipe(name: &'static str, count: usize, sides: Sides) -> Recipe {
    Recipe { name, count, sides }
}

const NOTE: Change = Change::Comment("Kept short on purpose.");
const OTHER_NOTE: Change = Change::Comment("Called on every request.");
const BREAKING: [Change; 4] =
    [Change::Rename, Change::AddParameter, Change::RemoveParameter, Change::RetypeParameter];

pub(super) const RECIPES: &[Recipe] = &[
    used("removed", 4, Change::Remove),
    used("renamed", 6, Change::Rename),
    used("visibility lost", 3, Change::Hide),
    used("module moved", 3, Change::MoveModule),
    used("module deleted", 2, Change::DeleteModule),
    used("definition moved", 1, Change::MoveDefinition { leaves_export: false }),
    used("required parameter added", 5, Change::AddParameter),
    used("parameter removed", 4, Change::RemoveParameter),
    used("parameter type changed", 4, Change::RetypeParameter),
    used("return type changed", 4, Change::RetypeResult),
    recipe(
        "parameter now required, left out",
        1,
        Sides::Use(Change::RequireParameter, Manner::RequiredArguments),
    ),
    recipe(
        "parameter now required, passed",
        1,
        Sides::Use(Change::RequireParameter, Manner::AllArguments),
    ),
    used("body changed", 2, Change::Body),
    used("comment added", 1, NOTE),
    used("signature reformatted", 2, Change::Format),
    used("optional parameter added", 3, Change::AddOptionalParameter),
    used("parameter type widened", 3, Change::WidenParameter),
    recipe(
        "return type changed, result ignored",
        2,
        Sides::Use(Change::RetypeResult, Manner::IgnoresResult),
    ),
    used("definition moved, re-exported", 2, Change::MoveDefinition { leaves_export: true }),
    used("module moved, re-exported", 2, Change::MoveModuleLeavingExports),
    recipe("use of the new form", 2, Sides::UseOfNewForm),
    recipe("unrelated symbol of that name", 4, Sides::UseOfNamesake),
    recipe("another symbol of that file", 2, Sides::UseOfNeighbour),
    recipe("two edits of one place", 1, Sides::Both(NOTE, OTHER_NOTE)),
    recipe("two edits of one function", 2, Sides::Both(Change::AddParameter, Change::Body)),
    recipe("the same edit twice", 1, Sides::Both(Change::Rename, Change::Rename)),
    recipe("edit and deletion", 1, Sides::Both(NOTE, Change::DeleteModule)),
    recipe("move and deletion", 1, Sides::Both(Change::MoveModule, Change::DeleteModule)),
    recipe("move and edit", 1, Sides::Both(Change::MoveModule, Change::Body)),
    recipe("move and two edits of one place", 1, Sides::MoveAndTwoEdits),
    recipe("two moves", 1, Sides::TwoMoves),
    recipe("two new files of one name", 1, Sides::TwoNewFiles { are_equal: false }),
    recipe("the same new file twice", 1, Sides::TwoNewFiles { are_equal: true }),
];

impl Recipe {
    pub(super) fn exists_in(&self, language: Language) -> bool {
        match self.sides {
            Sides::Use(Change::Hide, _) => language != Python,
            Sides::Use(Change::AddOptionalParameter, _) => language != Rust,
            Sides::Use(Change::RequireParameter, _) => matches!(language, TypeScript | Python),
            Sides::Use(Change::MoveDefinition { leaves_export: false }, _) => language != Go,
            _ => true,
        }
    }

    /// Tries symbols until the recipe fits one. Whether the sides build is not known yet.
    pub(super) fn draw<'a>(
        &'static self,
        packages: &'a [Package],
        random: &mut Rng,
    ) -> Option<Pair<'a>> {
        // The kind and the route are kept for a while, so that the easiest do not crowd out the rest.
        (0..200).find_map(|_| {
            let kinds = [
                Kind::Function,
                Kind::Function,
                Kind::Method,
                Kind::Method,
                Kind::Type,
                Kind::Constant,
            ];
            let (kind, route) = (random.choice(kinds)?, random.choice(Route::ALL)?);
            (0..8).find_map(|_| {
                let package = random.choice(packages)?;
                let symbol = random
                    .choice(Vec::from_iter(package.symbols.iter().filter(|it| it.kind == kind)))?;
                // Changes find the existing uses by name.
                let is_unique =
                    package.symbols.iter().filter(|it| it.name == symbol.name).count() == 1;
                let (sides, route) =
                    is_unique.then(|| self.sides.make(package, symbol, route, random))??;
                sides.iter().all(|side| *side != package.code).then_some(Pair {
                    recipe: self,
                    package,
                    symbol,
                    route,
                    sides,
                })
            })
        })
    }
}

impl Sides {
    fn make(
        self,
        package: &Package,
        symbol: &Symbol,
        route: Route,
        random: &mut Rng,
    ) -> Option<([Code; 2], Option<Route>)> {
        let base = || package.code.clone();
        let breaking = random.choice(BREAKING)?;
        let plain = |symbol| Use { package, symbol, route, manner: Manner::Plain };
        let sides = match self {
            Self::Use(change, manner) => {
                (manner == Manner::Plain || route != Route::CopiedCaller).then_some(())?;
                let used = Use { manner, ..plain(symbol) }.add_to(base(), random)?;
                return Some(([change.apply(package, symbol)?, used], Some(route)));
            }
            Self::UseOfNewForm => {
                let changed = breaking.apply(package, symbol)?;
                let now = symbols::in_file(&changed, &symbol.path);
                let is_it = |it: &&Symbol| {
                    it.owner == symbol.owner && it.name.trim_end_matches('2') == symbol.name
                };
                let symbol = now.iter().find(is_it).filter(|_| route != Route::CopiedCaller)?;
                let used = Use { package, symbol, route, manner: Manner::Plain }
                    .add_to(changed.clone(), random)?;
                return Some(([changed, used], Some(route)));
            }
            Self::UseOfNeighbour => {
                let others = package
                    .symbols
                    .iter()
                    .filter(|it| it.path == symbol.path && it.name != symbol.name);
                let used = plain(random.choice(Vec::from_iter(others))?).add_to(base(), random)?;
                return Some(([breaking.apply(package, symbol)?, used], Some(route)));
            }
            Self::UseOfNamesake => {
                [breaking.apply(package, symbol)?, namesake(package, symbol, random)]
            }
            Self::Both(first, second) => {
                [first.apply(package, symbol)?, second.apply(package, symbol)?]
            }
            Self::TwoMoves => {
                [moved_module(package, symbol, "2")?, moved_module(package, symbol, "3")?]
            }
            Self::MoveAndTwoEdits => {
                let code = NOTE.apply(package, symbol)?;
                let noted = Package { code, symbols: Vec::new(), ..*package };
                [moved_module(&noted, symbol, "2")?, OTHER_NOTE.apply(package, symbol)?]
            }
            Self::TwoNewFiles { are_equal } => ["One.", if are_equal { "One." } else { "Two." }]
                .map(|words| {
                    let mut code = base();
                    package.add_module(
                        &mut code,
                        "feature",
                        "feature",
                        &package.code.language.comment(words),
                    );
                    code
                }),
        };
        Some((sides, None))
    }
}
