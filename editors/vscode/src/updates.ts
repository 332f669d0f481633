/** Keeping a view current without piling up requests or drawing stale answers. */

/** Calls that come while `update` runs are served by one more run after it. */
export function oneAtATime(update: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let isQueued = false;
  const run = (): Promise<void> => {
    isQueued = false;
    return update();
  };
  return () => {
    if (isQueued) return;
    isQueued = true;
    last = last.then(run).catch(console.error);
  };
}
