/** The colour and the badge that stand for a worker in every view. */

import type { Board } from "./protocol";
import { plain } from "./text";

export interface Look {
  /** The id of a theme colour from the manifest. */
  color: string;
  /** At most two characters, which is all that the Explorer takes. */
  badge: string;
}

const COLORS = [1, 2, 3, 4, 5, 6].map((number) => `acc.worker${number}`);
const YOU: Look = { color: "acc.you", badge: "Me" };

/** Workers keep the looks that they had `before`; newcomers get the least used colour. */
export function looksOf(board: Board, before?: ReadonlyMap<string, Look>): Map<string, Look> {
  const looks = new Map<string, Look>();
  const names = board.workers.map((worker) => worker.name);
  for (const name of names) {
    const look = name === board.you ? YOU : before?.get(name);
    if (look && (look !== YOU || name === board.you)) looks.set(name, look);
  }
  for (const name of names.filter((name) => !looks.has(name))) {
    const taken = [...looks.values()];
    const uses = (color: string): number => taken.filter((look) => look.color === color).length;
    const color = COLORS.reduce((best, color) => (uses(color) < uses(best) ? color : best));
    const badges = badgesFor(name);
    const badge =
      badges.find((badge) => taken.every((look) => look.badge !== badge)) ?? badges[0] ?? "?";
    looks.set(name, { color, badge });
  }
  return looks;
}

/** The best first: AU, then AT, for `auth-tests`. */
function badgesFor(name: string): string[] {
  const words = (
    plain(name)
      .toUpperCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).map((word) => Array.from(word));
  const [first, second = "", ...rest] = words.flat();
  if (!first) return [];
  const initials = words.slice(1).map(([initial = ""]) => initial);
  return [second, ...initials, ...rest, ...Array.from("23456789")].map((next) => first + next);
}
