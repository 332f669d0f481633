/** From the server's graph to as much of it as can be read at once. */

import type { Project } from "../project";
import type { Claim, Graph, GraphNode } from "../protocol";
import { baseName, contains, lineage, ROOT } from "../scopes";
import { claimLine, count, joined, plain, shorten, shortenPath } from "../text";
import type { Action, Box, Picture } from "./messages";

const MAX_BOXES = 30;
/** Neighbours never crowd out the directory in view. */
const MAX_OUTSIDE = 8;
const MAX_DEPTH = 8;

/** The graph within `path`, unfolded level by level for as long as it fits. */
export async function fetchGraph(project: Project, path: string): Promise<Graph> {
  const at = (max_depth: number): Promise<Graph> =>
    project.ask("graph", { path: `./${path}`, max_depth, format: "json" });
  const within = ({ nodes, scope }: Graph): GraphNode[] =>
    nodes.filter(({ id }) => contains(scope, id));
  let graph = await at(1);
  for (let depth = 2; depth <= MAX_DEPTH; depth++) {
    // Inside a contract's directory the server starts from that directory, above the one asked for.
    const hidesPath = within(graph).some(({ id, folded }) => folded > 0 && contains(id, path));
    const mayFit =
      within(graph).length < MAX_BOXES && within(graph).some(({ folded }) => folded > 0);
    if (!hidesPath && !mayFit) break;
    const deeper = await at(depth);
    if (!hidesPath && within(deeper).length > MAX_BOXES) break;
    graph = deeper;
  }
  return graph;
}

export function pictureOf(project: Project, graph: Graph, filter: string): Picture {
  const { nodes, arrows } = foldNeighbours(graph);
  const isInside = ({ id }: GraphNode): boolean => contains(graph.scope, id);
  const degrees = new Map<string, number>();
  for (const id of arrows.flat()) degrees.set(id, (degrees.get(id) ?? 0) + 1);
  const claims = claimsByNode(project, graph.scope, nodes);
  const weight = ({ id }: GraphNode): number =>
    (claims.has(id) ? arrows.length + 1 : 0) + (degrees.get(id) ?? 0);

  // A directory with no code and no edges says nothing, unless someone holds it.
  const telling = nodes.filter((node) => node.files > 0 || weight(node) > 0);
  const ranked = telling
    .filter(({ id }) => id.toLowerCase().includes(filter.toLowerCase()))
    .map((node) => ({ node, weight: weight(node) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ node }) => node);
  const inside = ranked.filter(isInside).slice(0, MAX_BOXES);
  const room = Math.min(MAX_OUTSIDE, MAX_BOXES - inside.length);
  const shown = [...inside, ...ranked.filter((node) => !isInside(node)).slice(0, room)];
  const ids = new Set(shown.map(({ id }) => id));

  const base = commonDirectory(graph.scope, telling.filter(isInside));
  const boxes = shown.map((node) => ({
    ...boxOf(project, graph.scope, node, claims.get(node.id) ?? []),
    label: shortenPath(plain(labelOf(project, base, node.id)), 28),
  }));
  const holders = [...new Set(project.guards.map(({ worker }) => worker))];
  return {
    trail: lineage(graph.scope).map((id) => ({
      id,
      label: plain(id === ROOT ? project.name : baseName(id)),
    })),
    boxes: boxes.sort(
      (a, b) => Number(a.isOutside) - Number(b.isOutside) || a.id.localeCompare(b.id),
    ),
    arrows: arrows.filter(([from, to]) => ids.has(from) && ids.has(to)),
    legend: holders.flatMap((worker) => {
      const color = project.lookOf(worker)?.color;
      return color ? [{ label: shorten(nameOf(project, worker), 24), color }] : [];
    }),
    remark: remarkOn(shown.length, ranked.length, filter),
  };
}

function remarkOn(shown: number, total: number, filter: string): string {
  if (total === 0) return filter ? "Nothing here matches the filter." : "No source files here.";
  if (shown === total) return "";
  return `${shown} of ${total.toLocaleString("en")} shown, the claimed and most connected first. Filter to find the others.`;
}

/** The server folds only within the scope. A neighbour is folded into where its path branches off. */
function foldNeighbours({ scope, nodes, edges }: Graph): {
  nodes: GraphNode[];
  arrows: [string, string][];
} {
  const fold = (id: string): string =>
    contains(scope, id) ? id : (lineage(id).find((dir) => !contains(dir, scope)) ?? id);
  const folded = new Map<string, GraphNode>();
  for (const node of nodes) {
    const id = fold(node.id);
    const known = folded.get(id);
    // Nodes are sorted, so a directory's own comes before those below it.
    const first = known ?? (id === node.id ? node : { ...node, id, has_local_contract: false });
    folded.set(id, { ...first, folded: first.folded + Number(id !== node.id) });
  }
  const arrows = new Map<string, [string, string]>();
  for (const edge of edges) {
    const [from, to] = [fold(edge.from), fold(edge.to)];
    arrows.set(`${from}\0${to}`, [from, to]);
  }
  return { nodes: [...folded.values()], arrows: [...arrows.values()] };
}

/** Each claim under the innermost node that holds its scope. */
function claimsByNode(project: Project, scope: string, nodes: GraphNode[]): Map<string, Claim[]> {
  const ids = new Set(nodes.map(({ id }) => id));
  const claims = new Map<string, Claim[]>();
  for (const claim of project.guards) {
    const id = lineage(claim.path).findLast((dir) => ids.has(dir));
    // A directory above the scope would collect the claims on everything that is not drawn.
    if (id && (id === scope || !contains(id, scope)))
      claims.set(id, [...(claims.get(id) ?? []), claim]);
  }
  return claims;
}

function boxOf(
  project: Project,
  scope: string,
  node: GraphNode,
  claims: Claim[],
): Omit<Box, "label"> {
  const { id } = node;
  const { you } = project.board;
  const isOutside = !contains(scope, id);
  const isFolded = node.folded > 0;
  const claim = project.claimOn(id);
  const inner = claims.filter((claim) => claim.scope !== id);
  const holder = claim ?? inner[0];
  const size = isOutside
    ? ""
    : isFolded
      ? `+${count(node.folded, "folder")}`
      : count(node.files, "file");

  const actions: Action[] = isFolded || isOutside ? ["expand", "open"] : ["open"];
  if (project.ownClaims.some((own) => own === claim)) actions.push("release");
  else if (project.isEnabled) actions.push(claim ? "queue" : "claim");
  return {
    id,

    caption: claim
      ? shorten(nameOf(project, claim.worker), 22)
      : inner.length > 0
        ? `${count(inner.length, "claim")} inside`
        : size,
    color: holder && project.lookOf(holder.worker)?.color,
    isOwned: claim !== undefined,
    isFolded,
    isOutside,
    details: [
      joined(id, !isOutside && count(node.files, "file"), isFolded && size),
      ...(project.isEnabled
        ? [claim ? claimLine(claim, you) : inner.length > 0 ? "" : "Free"]
        : []),
      ...inner.slice(0, 3).map((claim) => `${plain(claim.scope)}: ${claimLine(claim, you)}`),
      inner.length > 3 ? `and ${inner.length - 3} more` : "",
    ].filter(Boolean),
    actions,
  };
}

/** What all boxes' names would start with, and so leave out. */
function commonDirectory(scope: string, nodes: GraphNode[]): string {
  const holdsAll = (dir: string): boolean => nodes.every(({ id }) => contains(dir, id));
  return lineage(nodes[0]?.id ?? scope).findLast(holdsAll) ?? scope;
}

function labelOf(project: Project, base: string, id: string): string {
  if (id === ROOT) return project.name;
  if (base === ROOT) return id;
  if (id === base) return baseName(id);
  return contains(base, id) ? id.slice(base.length + 1) : id.split("/").slice(-2).join("/");
}

function nameOf(project: Project, worker: string): string {
  return worker === project.board.you ? "you" : plain(worker);
}
