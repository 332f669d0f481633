/** Paths from a project's root, as the server spells them. */

export const ROOT = ".";

export function contains(outer: string, inner: string): boolean {
  return outer === ROOT || outer === inner || inner.startsWith(`${outer}/`);
}

export function overlaps(one: string, other: string): boolean {
  return contains(one, other) || contains(other, one);
}

/** From the root down to the path itself. */
export function lineage(path: string): string[] {
  const names = path === ROOT ? [] : path.split("/");
  return [ROOT, ...names.map((_, index) => names.slice(0, index + 1).join("/"))];
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
