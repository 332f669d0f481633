//! Waves as text, as a Mermaid diagram, or as a plan to edit. Names stay text in each.

use std::collections::BTreeMap;

use super::{PlanFormat, Waves};
use crate::common::text;
use crate::common::text::{count, mermaid, plain};
use crate::common::yaml::quoted;
use crate::tasks::rules::plan::Link;

/// "a.ts:1 imports b.ts:3, which imports c.ts".
pub(super) fn chain(links: &[Link]) -> String {
    let place = |link: &Link| {
        link.line.map_or(link.path.to_string(), |line| format!("{}:{line}", link.path))
    };
    links.iter().map(place).collect::<Vec<_>>().join(", which imports ").replacen(", which", "", 1)
}

pub(super) fn yaml(waves: &Waves) -> String {
    let task = |task: &crate::tasks::commands::plan::TaskPlan| {
        let scopes = task.scopes.iter().map(|scope| quoted(scope)).collect::<Vec<_>>().join(", ");
        format!(
            "  - id: {}\n    outcome: {}\n    scopes: [{scopes}]\n",
            quoted(&task.id),
            quoted(&task.outcome)
        )
    };
    format!("tasks:\n{}", waves.tasks.iter().map(task).collect::<String>())
}

impl Waves {
    pub fn rendered(&self) -> String {
        match (self.format, &self.proposal) {
            (PlanFormat::Mermaid, _) => self.mermaid(),
            // All of it can be saved as a plan.
            (_, Some(proposal)) => {
                let comments: String = self
                    .lines()
                    .iter()
                    .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
                    .collect();
                format!("{comments}{proposal}")
            }
            _ => self.lines().iter().map(|line| format!("{line}\n")).collect(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let (tasks, waves) = (count(self.tasks.len(), "task"), count(self.waves.len(), "wave"));
        let mut lines = vec![match self.sequential {
            true => format!(
                "{tasks} in {waves}. This plan is sequential: no two tasks can run together."
            ),
            false => format!(
                "{tasks} in {waves}, at most {} at once.",
                self.waves.iter().map(Vec::len).max().unwrap_or(0)
            ),
        }];
        let mut sorted: Vec<_> = self.tasks.iter().collect();
        sorted.sort_by_key(|task| task.wave);
        for wave in sorted.chunk_by(|a, b| a.wave == b.wave) {
            lines.extend([String::new(), format!("Wave {}", wave[0].wave)]);
            for task in wave {
                let (verb, scopes) = if task.scopes.is_empty() {
                    ("reads ", &task.reads)
                } else {
                    ("", &task.scopes)
                };
                let scopes =
                    (!scopes.is_empty()).then(|| format!(" ({verb}{})", text::list(scopes)));
                lines.push(format!(
                    "  {}: {}{}",
                    task.id,
                    text::shorten(&task.outcome, 100),
                    scopes.unwrap_or_default()
                ));
                lines.extend(task.waits.iter().map(|wait| match &wait.on {
                    Some(on) => format!("    waits for {on}: {}", wait.reason),
                    None => format!("    waits: {}", wait.reason),
                }));
            }
        }
        if !self.missing.is_empty() {
            lines.extend([String::new(), format!("Not there yet: {}", text::list(&self.missing))]);
        }
        if !self.risks.is_empty() {
            lines.extend([
                String::new(),
                "Risks, which order tasks only with --transitive".to_owned(),
            ]);
            lines.extend(self.risks.iter().map(|risk| {
                format!("  {} reaches {}: {}", risk.task, risk.on, chain(&risk.chain))
            }));
            lines.extend(
                (self.risks_omitted > 0)
                    .then(|| format!("  and {} more by longer chains", self.risks_omitted)),
            );
        }
        lines.iter().map(|line| plain(line)).collect()
    }

    fn mermaid(&self) -> String {
        let numbers: BTreeMap<&str, usize> =
            self.tasks.iter().map(|task| task.id.as_str()).zip(0..).collect();
        let mut out = "flowchart LR\n".to_owned();
        for (wave, number) in self.waves.iter().zip(1..) {
            let nodes: String = wave
                .iter()
                .map(|id| format!("    t{}[\"{}\"]\n", numbers[&**id], mermaid(id)))
                .collect();
            out += &format!("  subgraph w{number}[\"Wave {number}\"]\n{nodes}  end\n");
        }
        for (task, later) in self.tasks.iter().zip(0..) {
            let edges = task
                .waits
                .iter()
                .filter_map(|wait| Some((numbers.get(wait.on.as_deref()?)?, wait.kind)));
            out.extend(edges.map(|(earlier, kind)| format!("  t{earlier} -->|{kind}| t{later}\n")));
        }
        out.extend(self.risks.iter().map(|risk| {
            format!("  t{} -.->|risk| t{}\n", numbers[&*risk.on], numbers[&*risk.task])
        }));
        out
    }
}
