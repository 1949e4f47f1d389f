import type { Failure, Run, RunList, RunRequest, Submitted } from "./types";

export const API = "/api/v1";

const MOST_IDS = 500;

/** Fired on the window when the daemon turns a call down for want of a token. */
export const SIGNED_OUT = "opclock:signed-out";

/** A call that failed. `status` is 0 when the daemon did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

interface CallOptions {
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
}

async function send(path: string, { method, body, signal }: CallOptions): Promise<Response> {
  const response = await fetch(API + path, {
    method,
    signal,
    headers: body === undefined ? {} : { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "The daemon does not answer. Check that opclock serve is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  // A proxy's error page is not JSON.
  const refusal = (await response.json().catch(() => null)) as { error?: Failure } | null;
  throw new ApiError(response.status, refusal?.error?.message ?? `The server answered ${response.status}.`);
}

export async function call<T>(path: string, options: CallOptions = {}): Promise<T> {
  return (await send(path, options)).json() as Promise<T>;
}

export async function callForText(path: string, options: CallOptions = {}): Promise<string> {
  return (await send(path, options)).text();
}

/** Queues the requests under this browser's author name, and answers at once. */
export function submit(requests: RunRequest[]): Promise<Submitted[]> {
  const author = localStorage.getItem("author") || undefined;
  return call("/runs?wait=0", { method: "POST", body: requests.map((request) => ({ ...request, author })) });
}

/** As `submit`, but a malformed request is an error. */
export async function submitAll(requests: RunRequest[]): Promise<Run[]> {
  return (await submit(requests)).map((entry) => {
    if (entry.id === null) throw new ApiError(400, entry.error.message);
    return entry;
  });
}

/** The runs with those ids, in that order. A summary may lack a part of its request. */
export async function wholeRuns(ids: string[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (let at = 0; at < ids.length; at += MOST_IDS) {
    const some = ids.slice(at, at + MOST_IDS).join(",");
    runs.push(...(await call<RunList>(`/runs${query({ ids: some, view: "full" })}`)).runs);
  }
  if (runs.length < ids.length) throw new Error("One of these runs has been deleted.");
  return runs;
}

/** A query string of the parameters that have a value, with its "?". */
export function query(parameters: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given)}`.replaceAll("%2C", ",") : "";
}
