//! Which tasks can run together: a plan's waves, with the reason for every wait.

mod imports;
mod order;
pub mod split;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

pub use self::imports::{Import, Imports};
use self::order::TaskOrder;
pub use crate::claims::rules::tasks::Planned;
use crate::common::scope;
use crate::common::scope::Scope;

/// Tasks are known by their indices in the plan.
#[derive(Debug, Default, PartialEq)]
pub struct Schedule {
    pub waves: Vec<Vec<usize>>,
    pub waits: Vec<Vec<Wait>>,
    /// Tasks that depend on each other in code, in the order that their one owner does them.
    pub groups: Vec<Vec<usize>>,
    /// Imports between tasks that the schedule does not keep in order.
    pub risks: Vec<Import>,
    /// Tasks that start later than they could, because a wave was full.
    pub crowded_out: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Wait {
    pub on: usize,
    pub why: Why,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Why {
    DependsOn,
    /// They depend on each other in code. The chain is one import of the ring, the waiting task's.
    Mutual {
        chain: Vec<Link>,
    },
    /// From a file of the waiting task to one of the other's.
    Import {
        chain: Vec<Link>,
    },
    Overlap {
        scope: String,
    },
}

/// A file on an import chain, and the line that leads on from it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Link {
    pub path: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// A ring of `depends_on`: each task depends on the next, and the last on the first.
pub struct Cycle(pub Vec<usize>);

/// Each kind of wait gives way to those before it, where it would close a ring with them:
/// `depends_on`, then mutual imports, then imports, then overlaps.
pub fn schedule(
    plan: &[Planned],
    imports: &Imports,
    is_transitive: bool,
    width: usize,
) -> Result<Schedule, Cycle> {
    let mut order = TaskOrder::new(plan.len());
    for (task, planned) in plan.iter().enumerate() {
        for on in planned.depends_on.iter().copied() {
            if !order.add(task, on, Why::DependsOn) {
                return Err(Cycle(order.path(on, task)));
            }
        }
    }

    let is_binding = |import: &&Import| plan[import.on].spec.interface.is_none();
    let indirect = imports.indirect.iter().filter(is_binding);
    let ordering: Vec<&Import> = imports
        .direct
        .iter()
        .filter(is_binding)
        .chain(indirect.clone().filter(|_| is_transitive))
        .collect();
    // An import that `depends_on` overrules does not make two tasks depend on each other.
    let standing: BTreeMap<(usize, usize), &Import> = ordering
        .iter()
        .filter(|import| !order.precedes(import.task, import.on))
        .map(|import| ((import.task, import.on), *import))
        .collect();
    let mut groups = knots(standing.keys().copied());
    for group in &mut groups {
        *group = order.sorted(group);
        for pair in group.windows(2) {
            let (on, task) = (pair[0], pair[1]);
            let import = [on].iter().chain(&*group).find_map(|mate| standing.get(&(task, *mate)));
            let chain = import.map(|import| imports.chain(import)).unwrap_or_default();
            order.add(task, on, Why::Mutual { chain });
        }
    }
    let group_of: BTreeMap<usize, usize> = groups
        .iter()
        .enumerate()
        .flat_map(|(at, group)| group.iter().map(move |task| (*task, at)))
        .collect();
    for import in ordering {
        if group_of.get(&import.task).is_none_or(|own| group_of.get(&import.on) != Some(own)) {
            order.add(import.task, import.on, Why::Import { chain: imports.chain(import) });
        }
    }
    separate_overlaps(plan, &mut order);

    let risks =
        indirect.filter(|import| !order.precedes(import.on, import.task)).cloned().collect();
    let (waves, crowded_out) = order.waves(width);
    Ok(Schedule { waves, waits: order.into_waits(), groups, risks, crowded_out })
}

/// The sets of tasks that all reach each other, each in the plan's order.
fn knots(edges: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let graph = petgraph::graphmap::DiGraphMap::<usize, ()>::from_edges(edges);
    let mut knots = petgraph::algo::kosaraju_scc(&graph);
    knots.retain(|knot| knot.len() > 1);
    knots.iter_mut().for_each(|knot| knot.sort_unstable());
    knots.sort_unstable();
    knots
}

/// Orders each two tasks of which one writes where the other writes or reads.
fn separate_overlaps(plan: &[Planned], order: &mut TaskOrder) {
    let sorted = order.sorted(&Vec::from_iter(0..plan.len()));
    // The scopes of the tasks so far, by their own path and by each directory above it.
    let (mut at, mut below) =
        (BTreeMap::<String, Vec<(usize, &Scope, bool)>>::new(), BTreeMap::<String, Vec<_>>::new());
    for (rank, task) in sorted.iter().copied().enumerate() {
        let planned = &plan[task];
        let own = || {
            planned
                .scopes
                .iter()
                .map(|scope| (scope, true))
                .chain(planned.reads.iter().map(|scope| (scope, false)))
        };
        let mut rivals = BTreeMap::<usize, &Scope>::new();
        for (scope, writes) in own() {
            let key = scope.path.to_lowercase();
            let near = scope::ancestors(&key)
                .filter_map(|dir| at.get(dir))
                .chain(below.get(&key))
                .flatten();
            for &(earlier, theirs, they_write) in near {
                if (writes || they_write) && scope.overlaps(theirs) {
                    rivals.insert(earlier, if scope.contains(theirs) { theirs } else { scope });
                }
            }
        }
        // The nearest first: waiting for it often means waiting for the others too.
        for (earlier, scope) in rivals.into_iter().rev() {
            if !order.precedes(sorted[earlier], task) {
                order.add(task, sorted[earlier], Why::Overlap { scope: scope.to_string() });
            }
        }
        for (scope, writes) in own() {
            let key = scope.path.to_lowercase();
            // Whoever would wait for what this covers will wait for this, and so for that too.
            for known in [at.get_mut(&key), below.get_mut(&key)].into_iter().flatten() {
                if writes {
                    known
                        .retain(|(earlier, theirs, _)| *earlier == rank || !scope.contains(theirs));
                }
            }
            scope::ancestors(&key).skip(1).for_each(|dir| {
                below.entry(dir.to_owned()).or_default().push((rank, scope, writes))
            });
            at.entry(key).or_default().push((rank, scope, writes));
        }
    }
}
