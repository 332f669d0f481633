//! Two branches of a project that is written inline.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use acc_analyzers::{
    BreakKind, Detail, Files, Forecast, Index, Language, LocalCheckout, Need, Outline, Outlines,
    Revision, Side, breaks,
};

#[derive(Clone)]
pub(crate) struct Checkout(BTreeMap<String, String>);

impl Files for Checkout {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into_bytes()).ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Checkout {
    /// Each file starts at a line `//- path`.
    pub(crate) fn new(fixture: &str) -> Self {
        let files = fixture.split("//- ").skip(1).map(|it| it.split_once('\n').unwrap());
        Self(files.map(|(path, text)| (path.into(), text.into())).collect())
    }

    /// Applies edits that are joined by ` ;; `: `path += text`, `path: old ~> new`, `mv from to`
    /// and `rm path`.
    pub(crate) fn edited(&self, edits: &str) -> Self {
        let mut files = self.0.clone();
        for edit in edits.split(" ;; ").filter(|it| !it.is_empty()) {
            match edit.split_once(' ').unwrap() {
                ("rm", path) => drop(files.remove(path).unwrap()),
                ("mv", paths) => {
                    let (from, to) = paths.split_once(' ').unwrap();
                    let text = files.remove(from).unwrap();
                    files.insert(to.into(), text);
                }
                (path, rest) if rest.starts_with("+= ") => {
                    files.entry(path.into()).or_default().extend([&rest[3..], "\n"]);
                }
                (path, rest) => {
                    let (old, new) = rest.split_once(" ~> ").unwrap();
                    let text = files.get_mut(path.trim_end_matches(':')).unwrap();
                    assert!(text.contains(old), "{edit}");
                    *text = text.replace(old, new);
                }
            }
        }
        Self(files)
    }

    /// The revisions since a base, after a trip through JSON.
    pub(crate) fn since(&self, base: &Self) -> Revisions {
        let paths: BTreeSet<_> = base.0.keys().chain(self.0.keys()).collect();
        let revision = |path: &String| {
            let [old, new] = [base, self].map(|it| Outline::of(path, it.0.get(path)?.as_bytes()));
            let revision = Revision::between(old.as_ref(), new.as_ref());
            let stored = serde_json::from_str(&serde_json::to_string(&revision).unwrap()).unwrap();
            assert_eq!(revision, stored);
            (path.clone(), stored)
        };
        Revisions(
            paths
                .into_iter()
                .filter(|it| base.0.get(*it) != self.0.get(*it))
                .map(revision)
                .collect(),
        )
    }
}

pub(crate) struct Revisions(BTreeMap<String, Revision>);

impl Revisions {
    pub(crate) fn side(&self) -> Side<'_> {
        self.0.iter().map(|(path, revision)| (&**path, revision)).collect()
    }
}

pub(crate) struct Viewer<'a> {
    checkout: &'a Checkout,
    own: Side<'a>,
    index: OnceCell<Index>,
    outlines: Outlines,
    pub(crate) refuses: bool,
    pub(crate) asked: RefCell<Vec<Need>>,
}

impl<'a> Viewer<'a> {
    pub(crate) fn new(checkout: &'a Checkout, own: &'a Revisions) -> Self {
        let (index, outlines, asked) = Default::default();
        Self { checkout, own: own.side(), index, outlines, refuses: false, asked }
    }
}

impl LocalCheckout for Viewer<'_> {
    fn index(&self, need: Need) -> Option<&Index> {
        self.asked.borrow_mut().push(need);
        let paths = self.checkout.0.keys().cloned().collect();
        let build = || Index::build(paths, self.checkout, &Language::ALL, Detail::Imports);
        (!self.refuses).then(|| self.index.get_or_init(build))
    }

    fn files(&self) -> &dyn Files {
        self.checkout
    }

    fn own(&self) -> &Side<'_> {
        &self.own
    }

    fn outlines(&self) -> &Outlines {
        &self.outlines
    }
}

/// The forecast, which has to be the same from either side and from the base.
pub(crate) fn forecast(fixture: &str, changer: &str, user: &str) -> Forecast {
    let base = Checkout::new(fixture);
    let checkouts = [changer, user, ""].map(|edits| base.edited(edits));
    let revisions = checkouts.each_ref().map(|it| it.since(&base));
    let [first, second, third] = [0, 1, 2].map(|viewer| {
        let local = Viewer::new(&checkouts[viewer], &revisions[viewer]);
        breaks(&revisions[0].side(), &revisions[1].side(), &local)
    });
    assert!(
        first == second && second == third,
        "{changer}\n{user}\n{first:?}\n{second:?}\n{third:?}"
    );
    first
}

/// Checks each change against its uses: the user's edits, and the breaks that are expected.
#[track_caller]
pub(crate) fn check(
    fixture: &str,
    wrap: impl Fn(&str) -> String,
    table: &[(&str, &[(&str, &str)])],
) {
    let mut wrong = Vec::new();
    for &(changer, uses) in table {
        for &(user, expected) in uses {
            let edits = if user.contains(" += ") || user.contains(" ~> ") {
                user.into()
            } else {
                wrap(user)
            };
            let found =
                forecast(fixture, changer, &edits).breaks.into_iter().map(|it| match it.kind {
                    BreakKind::Renamed { to } => format!("renamed {} {to}", it.symbol),
                    BreakKind::Moved { to } => format!("moved {} {to}", it.symbol),
                    kind => format!("{} {}", format!("{kind:?}").to_lowercase(), it.symbol),
                });
            let found = found.collect::<Vec<_>>().join(", ");
            if found != expected {
                wrong.push(format!("{changer:?} with {user:?}: {found:?}, not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
