//! Whether ACC106 and ACC107 are right, as judged by git and by each language's own checker.
//!
//! Nothing here uses the analyzers: the pairs are made with tree-sitter alone.

mod changes;
mod checkers;
mod code;
mod packages;
mod pairs;
mod signatures;
mod symbols;
mod trial;
mod uses;

use std::fs;
use std::path::Path;

use acc_tests::{Json, each};
use fastrand::Rng;

use self::code::Language;
use self::packages::Package;
use self::pairs::{Pair, RECIPES};
use self::symbols::Kind;
use self::trial::{Stage, Trial};
use self::uses::Route;
use crate::kit::{Report, Table, fetch};

const SEED: u64 = 2;
/// How often a pair is drawn again when a side does not build.
const ROUNDS: u64 = 10;
const COLUMNS: [&str; 4] = ["Pairs", "ACC106 as git", "Breaks found", "False alarms"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Truth {
    Conflict,
    Break,
    Harmless,
}

struct Outcome {
    language: Language,
    recipe: &'static str,
    kind: Kind,
    route: Option<Route>,
    truth: Truth,
    agrees_with_git: bool,
    /// For a break, ACC107 counts only on a file in which the checker has an error.
    has_alarm: bool,
}

pub(crate) fn run(report: &mut Report) {
    let seed = std::env::var("SEED").map_or(SEED, |it| it.parse().expect("SEED is a number"));
    let wrong = fetch::cache().join("forecast-wrong");
    if wrong.exists() {
        fs::remove_dir_all(&wrong).unwrap();
    }
    let mut by_language =
        table(&format!("language, seed {seed}"), &["Checker", "Conflicts", "Discarded"]);
    let mut all = Vec::new();
    for language in Language::ALL {
        let packages = packages::of_language(language);
        let (pairs, discarded) = draw(&packages, seed);
        let outcomes = judge(&packages, &pairs, &wrong);
        let conflicts = outcomes.iter().filter(|it| it.truth == Truth::Conflict).count();
        let more = [checkers::name(language).into(), conflicts.to_string(), discarded.to_string()];
        add_row(&mut by_language, &format!("{language:?}"), outcomes.iter(), &more);
        all.extend(outcomes);
    }
    report.add(by_language);

    let mut by_kind = table("kind of pair", &[]);
    for recipe in RECIPES {
        add_row(&mut by_kind, recipe.name, all.iter().filter(|it| it.recipe == recipe.name), &[]);
    }
    report.add(by_kind);
    let mut by_use = table("what is used, and through what", &[]);
    for kind in [Kind::Function, Kind::Method, Kind::Type, Kind::Constant] {
        let those = all.iter().filter(|it| it.kind == kind && it.route.is_some());
        add_row(&mut by_use, &format!("{kind:?}").to_lowercase(), those, &[]);
    }
    for route in Route::ALL {
        add_row(&mut by_use, route.name(), all.iter().filter(|it| it.route == Some(route)), &[]);
    }
    report.add(by_use);
    report.add(targets(&all));
    if wrong.exists() {
        eprintln!(
            "The pairs with a wrong answer are in {}",
            wrong.canonicalize().unwrap().display()
        );
    }
}

/// The pairs whose sides both build, and how many were discarded.
fn draw(packages: &[Package], seed: u64) -> (Vec<Pair<'_>>, usize) {
    let bases = Vec::from_iter(packages.iter().map(|package| &package.code));
    assert_eq!(checkers::errors(&bases).concat(), "", "the packages build as they are");
    let recipes = RECIPES.iter().filter(|recipe| recipe.exists_in(bases[0].language));
    let mut open =
        Vec::from_iter(recipes.flat_map(|it| std::iter::repeat_n(it, it.count)).zip(0..));
    let (mut pairs, mut discarded) = (Vec::new(), 0);
    for round in 0..ROUNDS {
        let drawn = Vec::from_iter(open.drain(..).filter_map(|(recipe, slot)| {
            let mut random = Rng::with_seed((seed * 1000 + slot) * ROUNDS + round);
            Some((recipe.draw(packages, &mut random)?, slot))
        }));
        let errors = checkers::errors(&Vec::from_iter(drawn.iter().flat_map(|(it, _)| &it.sides)));
        for ((pair, slot), errors) in drawn.into_iter().zip(errors.chunks(2)) {
            let is_new = pairs.iter().all(|known: &Pair| known.sides != pair.sides);
            if errors.concat().is_empty() && is_new {
                pairs.push(pair);
            } else {
                discarded += usize::from(is_new);
                open.push((pair.recipe, slot));
            }
        }
    }
    (pairs, discarded)
}

/// Each pair with a wrong answer is written to a file in `wrong`.
fn judge(packages: &[Package], pairs: &[Pair], wrong: &Path) -> Vec<Outcome> {
    let stages = Vec::from_iter(packages.iter().map(Stage::new));
    let trials = Vec::from_iter(pairs.iter().enumerate().map(|(turn, pair)| {
        let at = packages.iter().position(|it| it.name == pair.package.name).unwrap();
        stages[at].run(&pair.sides, turn)
    }));
    let merged = Vec::from_iter(trials.iter().filter_map(|trial| trial.merged.as_ref()));
    let mut errors = checkers::errors(&merged).into_iter();
    let mut outcomes = Vec::new();
    for (number, (pair, trial)) in pairs.iter().zip(&trials).enumerate() {
        let errors = trial.merged.as_ref().and_then(|_| errors.next());
        let outcome = Outcome::of(pair, trial, errors.as_deref());
        let Outcome { language, recipe, truth, .. } = outcome;
        if !outcome.agrees_with_git
            || (truth != Truth::Conflict && outcome.has_alarm != (truth == Truth::Break))
        {
            let (name, errors) = (&pair.symbol.name, errors.unwrap_or_default());
            let said = each(&Json::from(trial.forecast.clone()), "message").join("\n");
            let diffs = trial.diffs.join("\n\nThe other side:\n\n");
            let text = format!(
                "{recipe}: {name}\nTruth: {truth:?}\n{errors}\nForecast: {said}\n\n{diffs}\n"
            );
            fs::create_dir_all(wrong).unwrap();
            fs::write(wrong.join(format!("{language:?}-{number}.txt")), text).unwrap();
        }
        outcomes.push(outcome);
    }
    outcomes
}

impl Outcome {
    fn of(pair: &Pair, trial: &Trial, errors: Option<&str>) -> Self {
        let truth = match errors {
            None => Truth::Conflict,
            Some("") => Truth::Harmless,
            Some(_) => Truth::Break,
        };
        let with = |code: &'static str| trial.forecast.iter().filter(move |it| it["code"] == code);
        let mut used = with("ACC107").flat_map(|it| each(&it["sides"][1]["places"], "path"));
        Self {
            language: pair.package.code.language,
            recipe: pair.recipe.name,
            kind: pair.symbol.kind,
            route: pair.route,
            truth,
            agrees_with_git: with("ACC106").next().is_some() == (truth == Truth::Conflict),
            has_alarm: used.any(|path| errors.is_none_or(|it| it.is_empty() || it.contains(&path))),
        }
    }
}

/// Agreements with git, breaks found and false alarms, each with the number it is out of.
fn shares<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> [(usize, usize); 3] {
    let alarms = |truth: Truth| {
        let those = outcomes.clone().filter(|it| it.truth == truth);
        (those.clone().filter(|it| it.has_alarm).count(), those.count())
    };
    let agreements = outcomes.clone().filter(|it| it.agrees_with_git).count();
    [(agreements, outcomes.clone().count()), alarms(Truth::Break), alarms(Truth::Harmless)]
}

fn table(by: &str, more: &[&str]) -> Table {
    Table::new(format!("Forecasts by {by}"), &[&[""], &COLUMNS[..], more].concat())
}

fn add_row<'a>(
    table: &mut Table,
    name: &str,
    outcomes: impl Iterator<Item = &'a Outcome> + Clone,
    more: &[String],
) {
    let [(agreements, count), found, false_alarms] = shares(outcomes);
    let show = |(some, all): (usize, usize)| {
        if all == 0 { String::new() } else { format!("{some} of {all}") }
    };
    let cells =
        [name.into(), count.to_string(), agreements.to_string(), show(found), show(false_alarms)];
    table.row(&Vec::from_iter(cells.iter().chain(more).map(|cell| cell as &dyn ToString)));
}

fn targets(all: &[Outcome]) -> Table {
    let mut table = Table::new("Forecasts in all", &["", "Count", "Share", "Target"]);
    let [agreements, found, false_alarms] = shares(all.iter());
    for (name, (some, all), target, range) in [
        (COLUMNS[1], agreements, "all", 100.0..=100.0),
        (COLUMNS[2], found, "at least 95 %", 95.0..=100.0),
        (COLUMNS[3], false_alarms, "at most 2 %", 0.0..=2.0),
    ] {
        let share = 100.0 * some as f64 / all as f64;
        let cells: [&dyn ToString; _] =
            [&name, &format!("{some} of {all}"), &format!("{share:.1} %")];
        table.judged_row(&cells, target, range.contains(&share));
    }
    table
}
