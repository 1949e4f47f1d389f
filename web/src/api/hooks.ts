import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { call } from "./client";

export interface Resource<T> {
  data?: T;
  error?: Error;
  reload: () => void;
}

/** GETs `path`, or nothing when it is null. What another path gave is never returned; a reload keeps the data. */
export function useResource<T>(path: string | null): Resource<T> {
  const [state, setState] = useState<{ path: string; data?: T; error?: Error }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (path === null) return undefined;
    const stop = new AbortController();
    call<T>(path, { signal: stop.signal }).then(
      (data) => stop.signal.aborted || setState({ path, data }),
      (error: Error) => stop.signal.aborted || setState({ path, error }),
    );
    return () => stop.abort();
  }, [path, attempt]);
  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return { ...(state?.path === path ? state : {}), reload };
}

export interface Action {
  busy: boolean;
  error?: Error;
  start: (work: () => Promise<unknown>) => void;
}

/** The state of something that a button sets off. While it is under way, `start` does nothing. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const underWay = useRef(false);
  const start = useCallback((work: () => Promise<unknown>) => {
    if (underWay.current) return;
    const end = (error?: Error): void => {
      underWay.current = false;
      setState({ busy: false, error });
    };
    underWay.current = true;
    setState({ busy: true });
    work().then(() => end(), end);
  }, []);
  return { ...state, start };
}
