//! `graph`: what depends on what.

use std::sync::Arc;

use acc_analyzers::EdgeKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Operation};
use crate::rules::error::Result;
use crate::rules::scope;

/// Show what depends on what
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Graph {
    /// Only edges that start or end within this path
    pub path: Option<String>,
    /// Edges between files
    #[arg(long, required = true)]
    pub files: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct FileGraph {
    pub scope: String,
    pub edges: Vec<FileEdge>,
}

#[derive(Debug, Serialize)]
pub struct FileEdge {
    pub from: Arc<str>,
    pub to: Arc<str>,
    pub kind: &'static str,
    pub line: u32,
}

impl Operation for Graph {
    const NAME: &'static str = "graph";
    const MULTI_AGENT: bool = false;
    type Output = FileGraph;

    fn run(self, call: &mut Call) -> Result<FileGraph> {
        let scope =
            self.path.map_or(Ok(scope::ROOT.to_owned()), |path| call.speller().path(&path))?;
        let graph = call.project.graph();
        let mut edges = Vec::new();
        for (from, all) in graph.index.sources() {
            // A file may name one target many times; the first stands for them.
            for edge in all.chunk_by(|a, b| (&a.to, a.kind) == (&b.to, b.kind)).map(|same| &same[0])
            {
                if scope::contains(&scope, from) || scope::contains(&scope, &edge.to) {
                    let kind = if edge.kind == EdgeKind::Import { "import" } else { "reference" };
                    edges.push(FileEdge {
                        from: from.clone(),
                        to: edge.to.clone(),
                        kind,
                        line: edge.line,
                    });
                }
            }
        }
        Ok(FileGraph { scope, edges })
    }
}
