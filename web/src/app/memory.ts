// What a browser tab keeps across a reload, for one user at a time.
import { type Dispatch, type StateUpdater, useLayoutEffect, useState } from "preact/hooks";

const USER = "user";

/** What did not fit in the tab's storage lasts until a reload. */
const overflow = new Map<string, unknown>();

/** Forgets everything. Nothing is kept until the tab is claimed again. */
export function releaseTab(): void {
  sessionStorage.clear();
  overflow.clear();
}

/** Call it before a page is drawn. What another user left is forgotten. */
export function claimTab(user: string): void {
  if (sessionStorage.getItem(USER) === user) return;
  releaseTab();
  sessionStorage.setItem(USER, user);
}

export function recall<T>(name: string): T | undefined {
  const text = sessionStorage.getItem(name);
  return (text === null ? overflow.get(name) : JSON.parse(text)) as T | undefined;
}

/** `value` must survive being written as JSON. */
export function remember(name: string, value: unknown): void {
  if (sessionStorage.getItem(USER) === null) return;
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(name);
    overflow.set(name, value);
  }
}

export type State<T> = [T, Dispatch<StateUpdater<T>>];

/** State that outlives its page. It starts as `start` makes it of what was kept. The name is read once. */
export function useRemembered<T>(name: string, start: (kept: T | undefined) => T): State<T> {
  const [key] = useState(name);
  const [value, setValue] = useState(() => start(recall<T>(key)));
  useLayoutEffect(() => remember(key, value), [key, value]);
  return [value, setValue];
}
