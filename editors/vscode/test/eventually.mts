/** Waiting for a condition, never for a time. */

import { setTimeout as sleep } from "node:timers/promises";

/** Long, for a loaded machine. Nothing waits this long unless it fails. */
export const PATIENCE_MS = 60_000;

/** Polls until `check` stops throwing, and fails with its last complaint. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
