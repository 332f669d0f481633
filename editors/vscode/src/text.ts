/** Wording that the views share, and keeping users' text from being taken for markup. */

import type { Claim, Job } from "./protocol";

/**
 * One line for any label, tooltip or message. VS Code draws `$(name)` there as an icon and
 * `[a](b)` as a link; a zero-width space stops both.
 */
export function plain(text: string): string {
  return text
    .replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, " ")
    .replace(/([$\]])\(/g, "$1\u200b(");
}

/** The parts that are there, on one line. */
export function joined(...parts: (string | null | undefined | false)[]): string {
  return plain(parts.filter(Boolean).join(" · "));
}

export function shorten(text: string, length: number): string {
  const characters = Array.from(text);
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

/** From the front, since neighbours differ at the end. */
export function shortenPath(path: string, length: number): string {
  const characters = Array.from(path);
  return characters.length > length ? `…${characters.slice(1 - length).join("")}` : path;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** "Claimed by auth-agent · adding refresh tokens · 28m left". */
export function claimLine(claim: Claim, you: string | null, withTime = true): string {
  const who = claim.worker === you ? "you" : claim.worker;
  if (claim.automatic) return joined(`Being edited by ${who}`);
  const verb = claim.mode === "read" ? "Read" : "Claimed";
  const note = claim.note ?? claim.task;
  return joined(`${verb} by ${who}`, note && shorten(note, 200), withTime && claim.term);
}

/** "failed · it was stopped". */
export function stageLine({ stage, reason }: Job): string {
  return joined(stage.replace("_", " "), reason && shorten(reason.replaceAll("`", ""), 200));
}

export function messageOf(error: unknown): string {
  return plain(error instanceof Error ? error.message : String(error));
}
